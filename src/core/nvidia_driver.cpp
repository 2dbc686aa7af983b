#include "core/nvidia_driver.hpp"

#include <array>

#include <fmt/format.h>

#include "core/shared_library.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

// These are cuda.h's, which a build without CUDA lacks.
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

constexpr int kOldestCuda = 13000;
constexpr const char* kInstallDriver =
    "on a machine with an NVIDIA GPU, install driver 580 or later";

SharedLibrary load_driver() {
  SharedLibrary driver("libcuda.so.1");
  if (!driver.is_loaded()) {
    throw Error("resource.no_gpu", "no NVIDIA driver is installed", kInstallDriver);
  }
  return driver;
}

/// The driver's and NVML's functions all return 0 for success.
template <class... Arguments>
void call(const SharedLibrary& library, const char* name, Arguments... arguments) {
  if (const int status = library.function<int (*)(Arguments...)>(name)(arguments...); status != 0) {
    throw Error("resource.no_gpu", fmt::format("the driver's {} failed (status {})", name, status),
                "check that nvidia-smi shows a card");
  }
}

GpuInfo describe_gpu(const SharedLibrary& driver, int index) {
  int handle = 0;
  call(driver, "cuDeviceGet", &handle, index);
  std::array<char, 256> name{};
  call(driver, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), handle);
  std::size_t bytes = 0;
  call(driver, "cuDeviceTotalMem_v2", &bytes, handle);
  GpuInfo gpu{.device = Device::cuda(index),
              .name = name.data(),
              .memory_bytes = static_cast<std::int64_t>(bytes)};
  call(driver, "cuDeviceGetAttribute", &gpu.capability_major, kCapabilityMajor, handle);
  call(driver, "cuDeviceGetAttribute", &gpu.capability_minor, kCapabilityMinor, handle);
  return gpu;
}

}  // namespace

std::string nvidia_driver_version() {
  load_driver();
  // Only NVML knows the number, and Jetson and some containers go without it.
  const SharedLibrary nvml("libnvidia-ml.so.1");
  if (!nvml.is_loaded()) {
    return "of unknown version, since NVML is missing";
  }
  call(nvml, "nvmlInit_v2");
  std::array<char, 96> version{};
  call(nvml, "nvmlSystemGetDriverVersion", version.data(),
       static_cast<unsigned>(version.size() - 1));
  call(nvml, "nvmlShutdown");
  return version.data();
}

std::string driver_cuda_version() {
  int number = 0;
  call(load_driver(), "cuDriverGetVersion", &number);
  std::string version = fmt::format("{}.{}", number / 1000, number % 1000 / 10);
  if (number < kOldestCuda) {
    throw Error("resource.no_gpu", fmt::format("the driver runs CUDA {} at most", version),
                kInstallDriver);
  }
  return version;
}

std::vector<GpuInfo> list_gpus() {
  const SharedLibrary driver = load_driver();
  call(driver, "cuInit", 0U);
  int count = 0;
  call(driver, "cuDeviceGetCount", &count);
  std::vector<GpuInfo> gpus(count);
  for (int index = 0; index < count; ++index) {
    gpus[index] = describe_gpu(driver, index);
  }
  return gpus;
}

std::vector<GpuInfo> gpus_if_any() {
  try {
    return list_gpus();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace zerohop
