#include "options.hpp"

#include <charconv>

#include "download_progress.hpp"

namespace zerohop::cli {

Size parse_size(const std::string& text) {
  const char* const end = text.data() + text.size();
  Size size;
  const char* next = std::from_chars(text.data(), end, size.width).ptr;
  size.height = size.width;
  if (next != end && (*next == 'x' || *next == 'X')) {
    size.height = 0;
    next = std::from_chars(next + 1, end, size.height).ptr;
  }
  if (next != end || size.width <= 0 || size.height <= 0) {
    throw usage_error(fmt::format("'{}' is not a size", text), "write it as 640 or 640x384");
  }
  return size;
}

CLI::Option* add_model_option(CLI::App& command, std::filesystem::path& model) {
  return command
      .add_option("--model", model, "A detector's ONNX file, a package, or hf://owner/repo[/file]")
      ->option_text("FILE");
}

void add_labels_option(CLI::App& command, std::optional<std::filesystem::path>& file) {
  command.add_option("--labels", file, "The classes' names, one a line")->option_text("FILE");
}

void add_confidence_option(CLI::App& command, float& confidence) {
  command.add_option("--conf", confidence, "The score that an object must beat")
      ->option_text(fmt::to_string(confidence));
}

void add_selection_options(CLI::App& command, ModelOptions& options) {
  command.add_option("--iou", options.iou, "The overlap beyond which a weaker box is dropped")
      ->option_text("0.7");
  command.add_option("--max-det", options.max_objects, "The most objects a frame")
      ->option_text("300");
  command.add_flag("--agnostic-nms", options.agnostic_nms, "Let boxes suppress other classes too");
  command.add_option("--classes", options.classes, "Keep only these classes, by name or number")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->option_text("A,B");
  CLI::Option* const tile =
      command.add_option("--tile", options.tile, "Also search in tiles of so many pixels")
          ->option_text("N");
  command
      .add_option("--tile-overlap", options.tile_overlap,
                  "The share that neighbours have in common")
      ->option_text("0.2")
      ->needs(tile);
}

void add_backend_option(CLI::App& command, ModelOptions& options) {
  add_choice<Backend>(command, "--backend", options.backend, {kBackends.begin(), kBackends.end()},
                      "What runs the network");
}

void add_decode_option(CLI::App& command, DecodeMode& decode) {
  add_choice<DecodeMode>(command, "--decode", decode,
                         {{"auto", DecodeMode::Auto},
                          {"hardware", DecodeMode::Hardware},
                          {"software", DecodeMode::Software}},
                         "Where to decode; auto takes the GPU for what it can decode");
}

CLI::Option* add_batch_option(CLI::App& command, std::optional<int>& batch) {
  return command.add_option("--batch", batch, "The most frames in a batch, across all inputs")
      ->option_text("N");
}

void add_size_option(CLI::App& command, ModelOptions& options) {
  command
      .add_option_function<std::string>(
          "--size", [&options](const std::string& text) { options.size = parse_size(text); },
          "The network's input size, such as 640x384 for wide frames")
      ->option_text("N|WxH");
}

void add_precision_option(CLI::App& command, ModelOptions& options) {
  add_choice<Precision>(command, "--precision", options.precision,
                        {{"auto", Precision::Auto},
                         {"fp32", Precision::Fp32},
                         {"bf16", Precision::Bf16},
                         {"fp16", Precision::Fp16}},
                        "What the network computes in; auto is the back end's usual");
}

void add_cache_option(CLI::App& command, ModelOptions& options) {
  command.add_option("--cache-dir", options.cache_folder, "Where downloads and tuning are kept")
      ->option_text("DIR");
  show_downloads(options);
}

}  // namespace zerohop::cli
