#include "model_arguments.hpp"

#include "bench_command.hpp"
#include "model_commands.hpp"
#include "options.hpp"
#include "quantize_command.hpp"

namespace zerohop::cli {
namespace {

void add_model_argument(CLI::App& command, std::filesystem::path& model) {
  command.add_option("MODEL", model, "An ONNX file, a package, or hf://owner/repo[/file]")
      ->required()
      ->option_text(" ");
}

}  // namespace

void add_inspect_command(CLI::App& app) {
  const auto arguments = std::make_shared<InspectArguments>();
  CLI::App& command = *app.add_subcommand("inspect", "Show what a model takes, gives and holds");
  add_model_argument(command, arguments->model);
  command.add_flag("--json", arguments->json, "Print it as JSON");
  add_cache_option(command, arguments->options);
  command.callback([arguments] { inspect(*arguments); });
}

void add_pack_command(CLI::App& app) {
  const auto arguments = std::make_shared<PackArguments>();
  CLI::App& command = *app.add_subcommand("pack", "Put a network and its manifest into one file");
  add_model_argument(command, arguments->model);
  command.add_option("-o,--output", arguments->output, "The package to write")
      ->required()
      ->option_text("OUT.tar.gz");
  add_size_option(command, arguments->options);
  add_labels_option(command, arguments->labels);
  add_cache_option(command, arguments->options);
  command.callback([arguments] { pack(*arguments); });
}

void add_quantize_command(CLI::App& app) {
  const auto arguments = std::make_shared<QuantizeArguments>();
  CLI::App& command =
      *app.add_subcommand("quantize", "Make an INT8 model, calibrated on your own footage");
  command.footer("Example:\nzerohop quantize yolo11n.onnx street.mp4 -o yolo11n_int8.onnx");
  add_model_argument(command, arguments->model);
  command
      .add_option("INPUT", arguments->inputs, "Videos, images or folders like those it will see")
      ->required()
      ->option_text("...");
  command.add_option("-o,--output", arguments->output, "The model or package to write")
      ->required()
      ->option_text("OUT.onnx|OUT.tar.gz");
  command.add_option("--frames", arguments->options.frames, "The most frames to calibrate on")
      ->option_text(std::to_string(arguments->options.frames));
  command.add_flag_callback(
      "--no-search", [arguments] { arguments->options.searches = false; },
      "Convert every layer that INT8 suits, without trying each");
  add_size_option(command, arguments->model_options);
  add_cache_option(command, arguments->model_options);
  command.callback([arguments] { quantize(*arguments); });
}

void add_bench_command(CLI::App& app) {
  const auto arguments = std::make_shared<BenchArguments>();
  BenchmarkOptions& options = arguments->options;
  CLI::App& command = *app.add_subcommand("bench", "Measure a network's latency and throughput");
  add_model_argument(command, arguments->model);
  command.add_option("-o,--output", arguments->output, "Also save the results")
      ->option_text("OUT.json|OUT.yaml");
  add_device_option(command, options.device);
  add_backend_option(command, arguments->model_options);
  add_precision_option(command, arguments->model_options);
  command.add_option("--batch", options.batch, "Of the throughput pass")->option_text("N");
  add_size_option(command, arguments->model_options);
  command.add_option("--shape", arguments->shapes, "An input's shape; repeat it for several")
      ->allow_extra_args(false)
      ->option_text("NAME=1x128");
  command.add_option("--seconds", options.seconds, "How long each pass measures")->option_text("3");
  command.add_flag("--layers", options.layers, "Also time each layer");
  add_cache_option(command, arguments->model_options);
  command.callback([arguments] { bench(*arguments); });
}

}  // namespace zerohop::cli
