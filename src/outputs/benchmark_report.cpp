#include <system_error>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "outputs/yaml.hpp"
#include "zerohop/benchmark.hpp"
#include "zerohop/version.hpp"

namespace zerohop {
namespace {

constexpr double kMilliseconds = 1e3;

Json json_of(const std::optional<double>& value) {
  return value ? Json(*value) : Json();
}

Json json_of(const BenchmarkPass& pass) {
  const Latency& latency = pass.latency;
  return {{"backend", to_string(pass.backend)},
          {"detail", pass.detail},
          {"batch", pass.batch},
          {"startup_seconds", pass.startup_seconds},
          {"frames", pass.frames},
          {"seconds", pass.seconds},
          {"fps", pass.fps()},
          {"batch_ms",
           {{"p50", latency.p50 * kMilliseconds},
            {"p90", latency.p90 * kMilliseconds},
            {"p99", latency.p99 * kMilliseconds},
            {"max", latency.max * kMilliseconds}}}};
}

Json json_of(const Telemetry& telemetry) {
  return {{"status", telemetry.status},
          {"mean_watts", json_of(telemetry.mean_watts)},
          {"max_celsius", json_of(telemetry.max_celsius)},
          {"mean_utilisation", json_of(telemetry.mean_utilisation)},
          {"joules_per_frame", json_of(telemetry.joules_per_frame)}};
}

Json json_of(const Benchmark& benchmark) {
  Json inputs = Json::array();
  for (const TensorSpec& input : benchmark.inputs) {
    inputs.push_back({{"name", input.name},
                      {"type", to_string(input.type)},
                      {"shape", std::vector(input.shape.begin(), input.shape.end())}});
  }
  Json layers = Json::array();
  for (const LayerTime& layer : benchmark.layers) {
    layers.push_back({{"name", layer.name},
                      {"operation", layer.operation},
                      {"kernel", layer.kernel},
                      {"per_frame_ms", layer.seconds * kMilliseconds}});
  }
  return {{"zerohop", version()},
          {"model", benchmark.model.string()},
          {"hash", benchmark.hash},
          {"device", to_string(benchmark.device)},
          {"device_name", benchmark.device_name},
          {"inputs", inputs},
          {"latency", json_of(benchmark.latency)},
          {"throughput", json_of(benchmark.throughput)},
          {"telemetry", json_of(benchmark.telemetry)},
          {"layers_status", benchmark.layers_status},
          {"layers", layers}};
}

}  // namespace

std::string Benchmark::to_json() const {
  return json_of(*this).dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string Benchmark::to_yaml() const {
  return yaml_of(json_of(*this));
}

void Benchmark::save(const std::filesystem::path& path) const {
  const std::filesystem::path ending = path.extension();
  if (ending != ".json" && ending != ".yaml" && ending != ".yml") {
    throw Error("misconfig.option", fmt::format("{} is no name for a benchmark", quoted(path)),
                "end it in .json or .yaml")
        .with_values(ending.string(), ".json, .yaml or .yml");
  }
  if (std::error_code ignored; std::filesystem::equivalent(model, path, ignored)) {
    throw Error("io.would_overwrite", fmt::format("the output {} is also an input", quoted(path)),
                "choose another output");
  }
  write_file_atomically(path, ending == ".json" ? to_json() : to_yaml());
}

}  // namespace zerohop
