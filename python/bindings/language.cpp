#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include <nanobind/stl/function.h>
#include <nanobind/stl/unique_ptr.h>

#include "bindings.hpp"
#include "builtin_node.hpp"
#include "data.hpp"
#include "gil.hpp"

namespace zerohop::python {
namespace {

using namespace nb::literals;

/// A chat on a thread of its own, which never asks for the GIL. Python takes its pieces.
class Reply {
 public:
  Reply(const LanguageModel& model, std::vector<ChatMessage> messages, ChatOptions options)
      : thread_([=, this](const std::stop_token& stop) mutable {
          options.stop = stop;
          options.on_text = [this](std::string_view piece) {
            note([&] { pieces_.emplace_back(piece); });
          };
          try {
            const Answer answer = model.chat(messages, options);
            note([&] { answer_ = answer; });
          } catch (...) {
            note([&] { failure_ = std::current_exception(); });
          }
        }) {}

  void cancel() { thread_.request_stop(); }

  std::string next() {
    await([this] { return !pieces_.empty() || has_ended(); });
    const std::scoped_lock lock(mutex_);
    if (pieces_.empty()) {
      throw_if_failed();
      throw nb::stop_iteration();
    }
    std::string piece = std::move(pieces_.front());
    pieces_.pop_front();
    return piece;
  }

  Answer answer() {
    await([this] { return has_ended(); });
    throw_if_failed();
    return answer_.value_or(Answer());
  }

 private:
  bool has_ended() const { return answer_ || failure_; }

  void throw_if_failed() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

  template <class Change>
  void note(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  template <class Condition>
  void await(const Condition& condition) {
    keep_trying(std::nullopt, [&](std::chrono::nanoseconds patience) {
      const WithoutGil released;
      std::unique_lock lock(mutex_);
      return changed_.wait_for(lock, patience, condition);
    });
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> pieces_;
  std::optional<Answer> answer_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

using Arrays = std::vector<AnyArray>;
using Messages = std::variant<std::string, ChatMessage, std::vector<ChatMessage>>;

std::vector<ChatMessage> listed(const Messages& messages) {
  if (const auto* const text = std::get_if<std::string>(&messages)) {
    return {{*text}};
  }
  const auto* const one = std::get_if<ChatMessage>(&messages);
  return one != nullptr ? std::vector{*one} : std::get<std::vector<ChatMessage>>(messages);
}

void bind_chat_types(nb::module_& module) {
  nb::class_<ChatMessage>(module, "ChatMessage", "One turn of a chat.")
      .def(
          "__init__",
          [](ChatMessage* place, const std::string& text, const Arrays& arrays,
             Given<Speaker> role) {
            ChatMessage message{.text = text, .role = converted(role, "role")};
            for (const AnyArray& array : arrays) {
              message.images.push_back(image_from(array.source));
            }
            new (place) ChatMessage(std::move(message));
          },
          "text"_a, "images"_a = nb::tuple(), "role"_a = "user",
          "Each image is an RGB array or an Image, on the host.")
      .def_ro("text", &ChatMessage::text)
      .def_ro("role", &ChatMessage::role);
  bind_record<Answer>(
      module, "Answer", "What a language model said, and how fast.",
      field("text", &Answer::text, "As far as it came."), field("ending", &Answer::ending),
      field("prompt_tokens", &Answer::prompt_tokens), field("tokens", &Answer::tokens),
      field("first_token_seconds", &Answer::first_token_seconds, "From sending the request."),
      field("tokens_per_second", &Answer::tokens_per_second, "After the first."));
  nb::class_<Reply>(module, "Reply",
                    "An answer on its way. Iterate over it for its pieces. Dropping it cancels it.")
      .def(
          "__iter__", [](nb::handle reply) { return reply; },
          nb::sig("def __iter__(self) -> typing.Self"))
      .def("__next__", &Reply::next)
      .def("cancel", &Reply::cancel, "From any thread. The answer keeps what has come.")
      .def("answer", &Reply::answer, "Waits for the end.");
}

template <class Finish>
void add_chat(nb::class_<LanguageModel>& type, const char* name, const char* doc, Finish finish) {
  Keywords<ChatOptions, const LanguageModel&, const Messages&>::define(
      type, name, doc,
      [finish](const LanguageModel& model, const Messages& messages, const ChatOptions& options) {
        return finish(std::make_unique<Reply>(model, listed(messages), options));
      },
      std::tuple("messages"_a, nb::kw_only()), field("max_tokens", &ChatOptions::max_tokens),
      field("temperature", &ChatOptions::temperature, "0 always takes the likeliest token."),
      field("seed", &ChatOptions::seed));
}

void bind_language_model(nb::module_& module) {
  using Options = LanguageModelOptions;
  nb::class_<LanguageModel> type(module, "LanguageModel",
                                 "A model to chat with. Any thread may use it.");
  Keywords<Options, LanguageModel*, std::filesystem::path>::define(
      type, "__init__",
      "Takes the URL of an OpenAI-compatible server. Or a GGUF file or its hf:// name: then the "
      "first chat starts llama.cpp's server, which ends with this object.",
      [](LanguageModel* place, const std::filesystem::path& model, Options options) {
        heed_signals(options.on_download);
        new (place) LanguageModel(without_gil([&] { return LanguageModel(model, options); }));
      },
      std::tuple("model"_a, nb::kw_only()),
      field("name", &Options::name, "For a URL: which of the server's models to use."),
      field("api_key", &Options::api_key, "For a URL. When empty, ZEROHOP_API_KEY stands in."),
      field("projector", &Options::projector, "For a GGUF file that sees: its mmproj file."),
      field("context", &Options::context, "For a GGUF file: the most tokens of a chat."),
      field("timeout_seconds", &Options::timeout_seconds, "For loading, and then for silence."),
      field("cache_folder", &Options::cache_folder), field("on_download", &Options::on_download));
  add_chat(type, "chat", "The whole answer to a question, a message, or a list of messages.",
           [](const std::unique_ptr<Reply>& reply) { return reply->answer(); });
  add_chat(type, "stream", "The same, piece by piece.",
           [](std::unique_ptr<Reply> reply) { return reply; });
  Keywords<DescribeOptions, const LanguageModel&>::define(
      type, "describe",
      "The node that asks about each new track or each event, and gives later frames the answers.",
      [](const LanguageModel& model, const DescribeOptions& options) {
        return model.describe(options);
      },
      std::tuple(), field("prompt", &DescribeOptions::prompt).required(),
      field("of", &DescribeOptions::of, "A crop of each track, or the frame of each event."),
      field("classes", &DescribeOptions::classes, "By name or number. Empty takes all.")
          .of_classes(),
      field("max_tokens", &DescribeOptions::max_tokens),
      field("max_waiting", &DescribeOptions::max_waiting, "Later questions are dropped."));
}

void bind_speech_nodes(nb::module_& module) {
  using nodes::Transcribe;
  bind_node<nodes::SoundInput>(
      module, "SoundInput",
      "Reads the sound of videos and sound files, as `sound`: one channel at 16 kHz.",
      field("sources", &nodes::SoundInput::sources).required());
  bind_node<Transcribe>(
      module, "Transcribe",
      "Turns `sound` into a sample for each phrase, with the attributes text, end and language.",
      field("model", &Transcribe::model, "In whisper.cpp's format, or its hf:// name.").required(),
      field("language", &Transcribe::language, "Such as 'de' or 'german'."),
      field("translate", &Transcribe::translate, "Into English."),
      field("cache_folder", &Transcribe::cache_folder));
}

}  // namespace

void bind_language(nb::module_& module) {
  bind_chat_types(module);
  bind_language_model(module);
  bind_speech_nodes(module);
}

}  // namespace zerohop::python
