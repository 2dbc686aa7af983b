#include "engine/onnxruntime/profile.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <map>

#include <nlohmann/json.hpp>

#include "core/cpu_device.hpp"
#include "core/files.hpp"
#include "core/scope_exit.hpp"
#include "engine/onnxruntime/session.hpp"

namespace zerohop::ort {
namespace {

namespace fs = std::filesystem;

constexpr int kCalls = 9;

/// The profiler only writes to a file.
std::string record(const std::shared_ptr<const OnnxFile>& file, std::span<const Tensor> inputs) {
  std::error_code ignored;
  std::string folder = fs::temp_directory_path(ignored) / "zerohop-profile-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    throw write_error(folder, errno);
  }
  const ScopeExit remover([&] { fs::remove_all(folder, ignored); });
  Session session(file, {.threads = available_cores(), .profile = fs::path(folder) / "profile"});
  for (int call = 0; call < kCalls; ++call) {
    session.evaluate(inputs);
  }
  return read_file(session.end_profile());
}

std::vector<LayerTime> layers_in(const nlohmann::json& events) {
  constexpr std::string_view kSuffix = "_kernel_time";
  std::vector<LayerTime> layers;
  std::map<std::string, std::vector<double>> microseconds;
  for (const nlohmann::json& event : events) {
    std::string name = event.at("name");
    if (event.at("cat") == "Node" && name.ends_with(kSuffix)) {
      name.resize(name.size() - kSuffix.size());
      if (!microseconds.contains(name)) {
        layers.push_back({name, event.at("args").at("op_name"), event.at("args").at("provider")});
      }
      microseconds[name].push_back(event.at("dur"));
    }
  }
  for (LayerTime& layer : layers) {
    std::vector<double>& times = microseconds[layer.name];
    std::ranges::sort(times);
    layer.seconds = times[times.size() / 2] * 1e-6;
  }
  return layers;
}

}  // namespace

std::vector<LayerTime> time_layers(const std::shared_ptr<const OnnxFile>& file,
                                   std::span<const Tensor> inputs) {
  try {
    return layers_in(nlohmann::json::parse(record(file, inputs)));
  } catch (const nlohmann::json::exception&) {
    // It writes the layers' names as they are, quotes and all.
    throw Error("runtime.inference", "ONNX Runtime's profile of the network cannot be read",
                "give its layers names without quotes or backslashes");
  }
}

}  // namespace zerohop::ort
