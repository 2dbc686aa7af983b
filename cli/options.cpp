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
