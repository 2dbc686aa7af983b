#pragma once

#include <cstdint>
#include <thread>
#include <vector>

#include "core/gpu_sensors.hpp"
#include "core/stopwatch.hpp"
#include "zerohop/benchmark.hpp"

namespace zerohop {

/// Reads a GPU's sensors from when it is made until `finish`. It has a thread of its own, since a
/// reading may take longer than a batch.
class TelemetryRecorder {
 public:
  explicit TelemetryRecorder(const GpuSensors& sensors);

  /// `frames` were run meanwhile.
  Telemetry finish(std::int64_t frames);

 private:
  void record(const std::stop_token& stop);

  const GpuSensors& sensors_;
  /// It shows the time before the work, so only its energy counter is of use.
  SensorReading before_;
  Stopwatch stopwatch_;
  std::vector<SensorReading> readings_;
  std::jthread thread_;
};

}  // namespace zerohop
