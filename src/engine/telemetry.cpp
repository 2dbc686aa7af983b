#include "engine/telemetry.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <numeric>

namespace zerohop {
namespace {

constexpr std::chrono::milliseconds kInterval(100);

std::vector<double> values_of(const std::vector<SensorReading>& readings,
                              std::optional<double> SensorReading::* sensor) {
  std::vector<double> values;
  for (const SensorReading& reading : readings) {
    if (const std::optional<double>& value = reading.*sensor) {
      values.push_back(*value);
    }
  }
  return values;
}

std::optional<double> mean_of(const std::vector<double>& values) {
  if (values.empty()) {
    return std::nullopt;
  }
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::optional<double> max_of(const std::vector<double>& values) {
  return values.empty() ? std::nullopt : std::optional(std::ranges::max(values));
}

}  // namespace

TelemetryRecorder::TelemetryRecorder(const GpuSensors& sensors)
    : sensors_(sensors),
      before_(sensors.read()),
      thread_([this](const std::stop_token& stop) { record(stop); }) {}

void TelemetryRecorder::record(const std::stop_token& stop) {
  std::mutex mutex;
  std::condition_variable_any stopped;
  std::unique_lock lock(mutex);
  do {
    stopped.wait_for(lock, stop, kInterval, [] { return false; });
    readings_.push_back(sensors_.read());
  } while (!stop.stop_requested());
}

Telemetry TelemetryRecorder::finish(std::int64_t frames) {
  const double seconds = stopwatch_.seconds();
  thread_.request_stop();
  thread_.join();
  if (!sensors_.failure().empty()) {
    return {.status = sensors_.failure()};
  }

  Telemetry telemetry{
      .mean_watts = mean_of(values_of(readings_, &SensorReading::watts)),
      .max_celsius = max_of(values_of(readings_, &SensorReading::celsius)),
      .mean_utilisation = mean_of(values_of(readings_, &SensorReading::utilisation))};
  // The counter misses nothing between readings, and does not lag as the power does.
  const std::optional<double> after = readings_.back().joules;
  if (before_.joules && after && *after > *before_.joules) {
    telemetry.joules_per_frame = (*after - *before_.joules) / static_cast<double>(frames);
  } else if (telemetry.mean_watts) {
    telemetry.joules_per_frame = *telemetry.mean_watts * seconds / static_cast<double>(frames);
  }
  const bool has_any =
      telemetry.joules_per_frame || telemetry.max_celsius || telemetry.mean_utilisation;
  telemetry.status = has_any ? "measured" : "NVML reads no sensor of this GPU";
  return telemetry;
}

}  // namespace zerohop
