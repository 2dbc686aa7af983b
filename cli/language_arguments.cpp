#include "language_arguments.hpp"

#include "ask_command.hpp"
#include "options.hpp"
#include "transcribe_command.hpp"

namespace zerohop::cli {
namespace {

constexpr const char* kModelHelp =
    "A GGUF file, hf://owner/repo/file.gguf, or the URL of an OpenAI-compatible server, whose key "
    "is in ZEROHOP_API_KEY";

/// Each flag starts with `prefix`.
std::vector<CLI::Option*> add_server_choices(CLI::App& command, const std::string& prefix,
                                             LanguageModelOptions& options) {
  return {command.add_option(prefix + "projector", options.projector, "A GGUF model's mmproj file")
              ->option_text("FILE"),
          command.add_option(prefix + "name", options.name, "Which of a server's models to use")
              ->option_text("NAME"),
          command
              .add_option(prefix + "timeout", options.timeout_seconds,
                          "The seconds that the model may load for, or stay silent")
              ->option_text("120")};
}

}  // namespace

void add_transcribe_command(CLI::App& app) {
  const auto arguments = std::make_shared<TranscribeArguments>();
  CLI::App& command = *app.add_subcommand("transcribe", "Turn speech into timed text");
  command.footer(
      "Example:\nzerohop transcribe talk.mp4 --model hf://ggerganov/whisper.cpp/ggml-base.bin "
      "-o talk.srt");
  command.add_option("INPUT", arguments->inputs, "Videos or sound files; - is standard input")
      ->required()
      ->option_text("...");
  command
      .add_option("--model", arguments->node.model,
                  "A Whisper model in whisper.cpp's format, or hf://owner/repo/file.bin")
      ->required()
      ->option_text("FILE");
  command
      .add_option("-o,--output", arguments->outputs,
                  "x.jsonl, x.srt or x.vtt; repeat it for several. Without one, JSON Lines go to "
                  "standard output")
      ->allow_extra_args(false)
      ->option_text("OUT");
  command
      .add_option("--language", arguments->node.language, "What is spoken, such as de or german")
      ->option_text("auto");
  command.add_flag("--translate", arguments->node.translate, "Translate it into English");
  add_cache_option(command, arguments->fetching);
  command.callback([arguments] { transcribe(*arguments); });
}

void add_ask_command(CLI::App& app) {
  const auto arguments = std::make_shared<AskArguments>();
  ChatOptions& chat = arguments->chat;
  CLI::App& command = *app.add_subcommand("ask", "Ask a language model, with images or without");
  command.footer(
      "Example:\nzerohop ask \"What is parked here?\" --image street.jpg --model "
      "http://localhost:8000/v1");
  command.add_option("PROMPT", arguments->prompt, "The question; - is standard input")
      ->required()
      ->option_text(" ");
  command.add_option("--model", arguments->model, kModelHelp)->required()->option_text("MODEL");
  command
      .add_option("--image", arguments->images,
                  "An image, or a video for its first frame; repeat it for several")
      ->allow_extra_args(false)
      ->option_text("FILE");
  command.add_option("--system", arguments->system, "What the model is told before the question")
      ->option_text("TEXT");
  command.add_option("--max-tokens", chat.max_tokens, "The longest answer")->option_text("512");
  command.add_option("--temperature", chat.temperature, "0 always takes the likeliest token")
      ->option_text("0");
  command.add_option("--seed", chat.seed, "For a temperature above 0")->option_text("N");
  command.add_option("--context", arguments->options.context, "A GGUF model's most tokens")
      ->option_text("4096");
  add_server_choices(command, "--", arguments->options);
  command.add_flag("--json", arguments->json, "Print the answer and its rates as JSON, at its end");
  add_cache_option(command, arguments->fetching);
  command.callback([arguments] { ask(*arguments); });
}

void add_describe_options(CLI::App& command, DescribeArguments& arguments) {
  CLI::Option* const describe =
      command
          .add_option("--describe", arguments.prompt,
                      "Ask a vision-language model this of each new track, or of each event")
          ->option_text("PROMPT");
  std::vector<CLI::Option*> others{
      command.add_option("--describe-model", arguments.model, kModelHelp)->option_text("MODEL"),
      add_choice<std::optional<Described>>(
          command, "--describe-each", arguments.of,
          {{"track", Described::Tracks}, {"event", Described::Events}},
          "Events if there is a line or a zone, and else tracks"),
      command.add_option("--describe-on", arguments.classes, "Only on objects of these classes")
          ->allow_extra_args(false)
          ->delimiter(',')
          ->option_text("A,B")};
  describe->needs(others.front());
  std::ranges::copy(add_server_choices(command, "--describe-", arguments.options),
                    std::back_inserter(others));
  for (CLI::Option* const option : others) {
    option->needs(describe);
  }
}

}  // namespace zerohop::cli
