#include "bench_command.hpp"

#include <charconv>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "job.hpp"
#include "terminal.hpp"

namespace zerohop::cli {
namespace {

constexpr double kMilliseconds = 1e3;

std::pair<std::string, Shape> parse_shape(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  bool is_valid = equals != std::string::npos && equals + 1 < text.size();
  std::vector<std::int64_t> extents;
  for (const auto part : std::views::split(std::string_view(text).substr(equals + 1), 'x')) {
    const char* const end = part.data() + part.size();
    std::int64_t& extent = extents.emplace_back();
    is_valid &= std::from_chars(part.data(), end, extent).ptr == end && extent > 0;
  }
  if (!is_valid || extents.size() > Shape::kMaxRank) {
    throw usage_error(fmt::format("'{}' is not an input's shape", text), "write it as ids=1x128");
  }
  return {text.substr(0, equals), Shape(extents)};
}

std::string text_of(const Telemetry& telemetry) {
  std::vector<std::string> parts;
  const auto add = [&parts](const std::optional<double>& value, double scale, const char* unit) {
    if (value) {
      parts.push_back(fmt::format("{:.4g}{}", *value * scale, unit));
    }
  };
  add(telemetry.mean_watts, 1, " W");
  add(telemetry.max_celsius, 1, " C at most");
  add(telemetry.mean_utilisation, 100, "% busy");
  add(telemetry.joules_per_frame, 1, " J a frame");
  return parts.empty() ? "none, since " + telemetry.status : fmt::to_string(fmt::join(parts, ", "));
}

std::string text_of(const Benchmark& benchmark, bool with_layers) {
  std::string text;
  const auto row = [&text](std::string_view title, std::string_view value) {
    text += fmt::format("{:<12}{}\n", title, printable(value));
  };
  const BenchmarkPass& full = benchmark.throughput;
  const Latency& one = benchmark.latency.latency;
  row("device", fmt::format("{} ({})", to_string(benchmark.device), benchmark.device_name));
  row("backend", fmt::format("{} ({})", to_string(full.backend), full.detail));
  for (const TensorSpec& input : benchmark.inputs) {
    row("input", to_string(input));
  }
  row("latency", fmt::format("{:.3f} ms at batch 1; p90 {:.3f}, p99 {:.3f}, max {:.3f}",
                             one.p50 * kMilliseconds, one.p90 * kMilliseconds,
                             one.p99 * kMilliseconds, one.max * kMilliseconds));
  row("throughput", fmt::format("{:.1f} frames a second at batch {}", full.fps(), full.batch));
  row("telemetry", text_of(benchmark.telemetry));
  if (with_layers && benchmark.layers_status != "measured") {
    row("layers", "none, since " + benchmark.layers_status);
  }
  for (const LayerTime& layer : benchmark.layers) {
    const std::string operation = layer.operation.substr(0, layer.operation.find(' '));
    row("layer", fmt::format("{:8.4f} ms  {} ({}, {})", layer.seconds * kMilliseconds, layer.name,
                             operation, layer.kernel));
  }
  return text;
}

}  // namespace

void bench(const BenchArguments& arguments) {
  const std::filesystem::path& output = arguments.output;
  const std::filesystem::path ending = output.extension();
  // Saving checks this too, but only after minutes of tuning.
  if (!output.empty() && ending != ".json" && ending != ".yaml" && ending != ".yml") {
    throw usage_error(fmt::format("'{}' is no name for a benchmark", output.string()),
                      "end it in .json or .yaml");
  }
  BenchmarkOptions options = arguments.options;
  for (const std::string& text : arguments.shapes) {
    const auto [name, shape] = parse_shape(text);
    options.shapes[name] = shape;
  }

  const Model model(arguments.model, arguments.model_options);
  show_status("Measuring; a model's first run on a GPU tunes it, which takes a while");
  const Benchmark benchmark = model.benchmark(options);
  clear_status();
  print(text_of(benchmark, options.layers));
  if (!output.empty()) {
    benchmark.save(output);
    say("Saved " + output.string());
  }
}

}  // namespace zerohop::cli
