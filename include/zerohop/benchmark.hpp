#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "zerohop/backend.hpp"
#include "zerohop/device.hpp"
#include "zerohop/stats.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

struct BenchmarkOptions {
  Device device;
  /// Of the throughput pass. When unset, the device decides, as it does for a run.
  std::optional<int> batch;
  /// How long each pass measures.
  double seconds = 3;
  /// Also time each layer.
  bool layers = false;
  /// By input, one frame's shape, where the file leaves more than the first axis open.
  std::map<std::string, Shape> shapes;
  /// Called ten times a second with the share that is done, on the calling thread. Throwing ends
  /// the work.
  std::function<void(double)> on_progress;
};

struct BenchmarkPass {
  /// Never Auto.
  Backend backend = Backend::Auto;
  std::string detail;
  int batch = 1;
  /// The time to open the network, tuning included.
  double startup_seconds = 0;
  std::int64_t frames = 0;
  double seconds = 0;
  /// Of a batch. In the throughput pass, it is the time from one batch's end to the next one's.
  Latency latency;

  double fps() const { return static_cast<double>(frames) / seconds; }
};

struct LayerTime {
  std::string name;
  std::string operation;
  /// What ran it.
  std::string kernel;
  /// For each frame.
  double seconds = 0;
};

/// The whole GPU's, with any other work on it. A value is unset where the card has no such sensor.
struct Telemetry {
  /// "measured", or why nothing was.
  std::string status;
  std::optional<double> mean_watts;
  std::optional<double> max_celsius;
  /// From 0 to 1.
  std::optional<double> mean_utilisation;
  std::optional<double> joules_per_frame;
};

/// How fast a network runs alone, on inputs that are already on the device.
struct Benchmark {
  std::filesystem::path model;
  std::string hash;
  Device device;
  std::string device_name;
  /// Of one frame.
  std::vector<TensorSpec> inputs;

  /// One frame at a time, each awaited.
  BenchmarkPass latency;
  /// Full batches, with the next one always enqueued.
  BenchmarkPass throughput;
  /// Over the throughput pass.
  Telemetry telemetry;
  /// "measured", or why `layers` is empty.
  std::string layers_status;
  std::vector<LayerTime> layers;

  /// As docs/command.md defines them.
  std::string to_json() const;
  std::string to_yaml() const;
  /// As JSON or YAML, by whether its name ends in .json, .yaml or .yml. No reader sees half of it.
  void save(const std::filesystem::path& path) const;
};

}  // namespace zerohop
