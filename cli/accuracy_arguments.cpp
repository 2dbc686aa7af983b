#include "accuracy_arguments.hpp"

#include "eval_command.hpp"
#include "options.hpp"
#include "verify_command.hpp"

namespace zerohop::cli {
namespace {

template <class Arguments>
void add_common_options(CLI::App& command, Arguments& arguments) {
  command.add_flag("--json", arguments.json, "Print it as JSON");
  add_selection_options(command, arguments.model_options);
  add_size_option(command, arguments.model_options);
  add_device_option(command, arguments.options.device);
  add_backend_option(command, arguments.model_options);
  add_precision_option(command, arguments.model_options);
  add_decode_option(command, arguments.options.decode);
  add_batch_option(command, arguments.options.batch);
  add_cache_option(command, arguments.model_options);
}

}  // namespace

void add_eval_command(CLI::App& app) {
  const auto arguments = std::make_shared<EvalArguments>();
  CLI::App& command = *app.add_subcommand("eval", "Measure a detector's mAP on labelled images");
  command.footer(
      "Example:\nzerohop eval --model yolo11n.onnx --images val/images --labels val/labels");
  add_model_option(command, arguments->model)->required();
  command.add_option("--images", arguments->images, "A folder of images")
      ->required()
      ->option_text("DIR");
  command.add_option("--labels", arguments->labels, "A folder of YOLO label files, or a COCO file")
      ->required()
      ->option_text("DIR|FILE.json");
  add_confidence_option(command, arguments->options.confidence);
  add_common_options(command, *arguments);
  command.callback([arguments] { evaluate(*arguments); });
}

void add_verify_command(CLI::App& app) {
  const auto arguments = std::make_shared<VerifyArguments>();
  CLI::App& command =
      *app.add_subcommand("verify", "Check the fast path against the plain CPU one");
  command.footer("Example:\nzerohop verify street.mp4 --model yolo11n.onnx");
  command.add_option("INPUT", arguments->inputs, "Videos, images or folders of images")
      ->required()
      ->option_text("...");
  add_model_option(command, arguments->model)->required();
  command.add_option("--max-frames", arguments->options.max_frames, "Of each input")
      ->option_text(fmt::to_string(arguments->options.max_frames));
  command.add_option("--min-agreement", arguments->least_agreement, "Fail beneath this share")
      ->option_text(fmt::to_string(arguments->least_agreement));
  add_confidence_option(command, arguments->model_options.confidence);
  add_common_options(command, *arguments);
  command.callback([arguments] { verify(*arguments); });
}

}  // namespace zerohop::cli
