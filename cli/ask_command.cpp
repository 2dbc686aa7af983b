#include "ask_command.hpp"

#include <iostream>
#include <iterator>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "interrupt.hpp"
#include "json_text.hpp"
#include "terminal.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::cli {
namespace {

Image first_frame_of(const std::filesystem::path& path) {
  nodes::VideoInput input(path);
  input.max_frames = 1;
  const std::vector<Sample> frames = Graph(input)
                                         .add(nodes::Output{nodes::Delivery::Copy})
                                         .set_options({.device = Device::cpu()})
                                         .run();
  if (frames.empty()) {
    throw Error("io.empty", fmt::format("'{}' has no frame", path.string()), "give an image");
  }
  return frames.front().image();
}

std::vector<ChatMessage> messages_of(const AskArguments& arguments) {
  std::vector<ChatMessage> messages;
  if (!arguments.system.empty()) {
    messages.push_back({.text = arguments.system, .role = Speaker::System});
  }
  ChatMessage& question = messages.emplace_back(ChatMessage{arguments.prompt});
  if (question.text == "-") {
    question.text.assign(std::istreambuf_iterator<char>(std::cin), {});
  }
  std::ranges::transform(arguments.images, std::back_inserter(question.images), first_frame_of);
  return messages;
}

const char* word_for(ChatEnding ending) {
  if (ending == ChatEnding::Finished) {
    return "finished";
  }
  return ending == ChatEnding::Length ? "length" : "cancelled";
}

void conclude(const Answer& answer, bool as_json) {
  if (as_json) {
    print(json_text({{"text", answer.text},
                     {"ending", word_for(answer.ending)},
                     {"prompt_tokens", answer.prompt_tokens},
                     {"tokens", answer.tokens},
                     {"first_token_seconds", answer.first_token_seconds},
                     {"tokens_per_second", answer.tokens_per_second}}));
    return;
  }
  print(answer.text.ends_with('\n') ? "" : "\n");
  say(fmt::format(
      "{}, the first after {:.2f} s, then {:.1f} a second{}", counted(answer.tokens, "token"),
      answer.first_token_seconds, answer.tokens_per_second,
      answer.ending == ChatEnding::Length ? "; cut off at --max-tokens or the context's end" : ""));
}

}  // namespace

void ask(AskArguments arguments) {
  arguments.options.cache_folder = arguments.fetching.cache_folder;
  arguments.options.on_download = arguments.fetching.on_download;
  const std::vector<ChatMessage> messages = messages_of(arguments);
  const LanguageModel model(arguments.model, arguments.options);

  catch_interrupts();
  // A signal's handler may not ask for a stop itself.
  std::stop_source cancelling;
  const std::jthread watcher([&](const std::stop_token& done) {
    while (!done.stop_requested() && interrupting_signal() == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    cancelling.request_stop();
  });
  arguments.chat.stop = cancelling.get_token();
  arguments.chat.on_text = [&, is_first = true](std::string_view piece) mutable {
    if (std::exchange(is_first, false)) {
      clear_status();
    }
    if (!arguments.json) {
      // A model may say anything, and a terminal would obey it.
      isatty(STDOUT_FILENO) != 0 ? print_lines(piece) : print(std::string(piece));
    }
  };
  show_status("Waiting for the model");
  const Answer answer = model.chat(messages, arguments.chat);
  if (answer.text.empty()) {
    clear_status();
  }
  conclude(answer, arguments.json);
  exit_if_interrupted();
}

}  // namespace zerohop::cli
