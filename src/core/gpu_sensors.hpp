#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace zerohop {

/// What a GPU's sensors say at one moment. Cards differ in which of them they have.
struct SensorReading {
  std::optional<double> watts;
  std::optional<double> celsius;
  /// The share of the time, from 0 to 1, in which a kernel ran.
  std::optional<double> utilisation;
  /// Since the driver was loaded.
  std::optional<double> joules;
};

/// One GPU's sensors, through NVML, which comes with the driver. Nothing here fails.
class GpuSensors {
 public:
  /// CUDA and NVML may number the cards differently, so one is found by its UUID.
  explicit GpuSensors(const std::string& uuid,
                      const std::filesystem::path& library = "libnvidia-ml.so.1");
  ~GpuSensors();
  GpuSensors(const GpuSensors&) = delete;
  GpuSensors& operator=(const GpuSensors&) = delete;

  /// Why there are no sensors to read; else empty.
  const std::string& failure() const { return failure_; }
  SensorReading read() const { return read_ ? read_() : SensorReading(); }

 private:
  std::string failure_;
  std::function<SensorReading()> read_;
  int (*shut_down_)() = nullptr;
};

}  // namespace zerohop
