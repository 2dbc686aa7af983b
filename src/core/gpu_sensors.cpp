#include "core/gpu_sensors.hpp"

#include <fmt/format.h>

#include "core/shared_library.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

// The little of nvml.h that is used, so that building needs no CUDA toolkit.
using Status = int;
using Handle = struct Card*;
struct Utilisation {
  unsigned gpu;
  unsigned memory;
};
constexpr Status kSuccess = 0;
constexpr int kDieSensor = 0;

template <class... Arguments>
using Function = Status (*)(Arguments...);

/// Null where this driver lacks it.
template <class... Arguments>
Function<Handle, Arguments...> find_sensor(const SharedLibrary& nvml, const char* name) {
  try {
    return nvml.function<Function<Handle, Arguments...>>(name);
  } catch (const Error&) {
    return nullptr;
  }
}

std::function<SensorReading()> reader_of(const SharedLibrary& nvml, Handle card) {
  const auto power = find_sensor<unsigned*>(nvml, "nvmlDeviceGetPowerUsage");
  const auto temperature = find_sensor<int, unsigned*>(nvml, "nvmlDeviceGetTemperature");
  const auto rates = find_sensor<Utilisation*>(nvml, "nvmlDeviceGetUtilizationRates");
  const auto energy = find_sensor<unsigned long long*>(nvml, "nvmlDeviceGetTotalEnergyConsumption");
  return [=] {
    const auto answers = [card](auto sensor, auto... arguments) {
      return sensor != nullptr && sensor(card, arguments...) == kSuccess;
    };
    SensorReading reading;
    if (unsigned milliwatts = 0; answers(power, &milliwatts)) {
      reading.watts = milliwatts / 1000.0;
    }
    if (unsigned degrees = 0; answers(temperature, kDieSensor, &degrees)) {
      reading.celsius = degrees;
    }
    if (Utilisation percent{}; answers(rates, &percent)) {
      reading.utilisation = percent.gpu / 100.0;
    }
    if (unsigned long long millijoules = 0; answers(energy, &millijoules)) {
      reading.joules = static_cast<double>(millijoules) / 1000;
    }
    return reading;
  };
}

}  // namespace

GpuSensors::GpuSensors(const std::string& uuid, const std::filesystem::path& library) {
  if (uuid.empty()) {
    failure_ = "the device is no NVIDIA GPU";
    return;
  }
  const SharedLibrary nvml(library);
  if (!nvml.is_loaded()) {
    failure_ = fmt::format("NVML did not load ({})", nvml.failure());
    return;
  }
  try {
    const auto explain = nvml.function<const char* (*)(Status)>("nvmlErrorString");
    const auto find = nvml.function<Function<const char*, Handle*>>("nvmlDeviceGetHandleByUUID");
    const auto shut_down = nvml.function<Function<>>("nvmlShutdown");
    if (const Status status = nvml.function<Function<>>("nvmlInit_v2")(); status != kSuccess) {
      failure_ = fmt::format("NVML did not start ({})", explain(status));
      return;
    }
    shut_down_ = shut_down;
    Handle card = nullptr;
    if (const Status status = find(uuid.c_str(), &card); status != kSuccess) {
      failure_ = fmt::format("NVML does not find {} ({})", uuid, explain(status));
      return;
    }
    read_ = reader_of(nvml, card);
  } catch (const Error& error) {
    failure_ = fmt::format("NVML lacks a function ({})", error.cause());
  }
}

GpuSensors::~GpuSensors() {
  if (shut_down_ != nullptr) {
    shut_down_();
  }
}

}  // namespace zerohop
