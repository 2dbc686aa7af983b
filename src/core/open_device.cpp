#include "core/open_device.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "core/nvidia_driver.hpp"
#include "core/shared_library.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

Error no_gpu(const std::string& cause, const std::string& remedy) {
  return {"resource.no_gpu", cause, remedy + ", or use --device cpu"};
}

CudaEntry load_cuda_part() {
  // Asking for the driver first saves loading NVIDIA's large libraries for nothing.
  if (!SharedLibrary("libcuda.so.1").is_loaded()) {
    throw no_gpu("no NVIDIA driver is installed", "install one");
  }
  const std::filesystem::path path = own_library_folder() / "libzerohop_cuda.so";
  if (!std::filesystem::exists(path)) {
    throw no_gpu("zerohop was built without its CUDA part", "run ./dev build --cuda");
  }
  const SharedLibrary part(path);
  if (!part.is_loaded()) {
    throw no_gpu(fmt::format("the CUDA part did not load ({})", part.failure()),
                 "install CUDA 13's nvJPEG and cuDNN 9");
  }
  return part.function<CudaEntry>(kCudaEntryName);
}

std::shared_ptr<DeviceContext> open_cuda(int index, MemoryMode memory) {
  std::shared_ptr<DeviceContext> opened;
  load_cuda_part()(index, memory, &opened);
  return opened;
}

/// Does nothing unless the driver is loaded already.
template <class Argument>
void call_driver(const char* name, Argument argument) {
  if (void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD)) {
    if (void* const function = dlsym(driver, name)) {
      reinterpret_cast<int (*)(Argument)>(function)(argument);
    }
    dlclose(driver);
  }
}

}  // namespace

OpenedDevice open_device(Device device, MemoryMode memory) {
  if (device.kind == DeviceKind::Cpu) {
    return {open_cpu(), {}};
  }
  if (device.kind == DeviceKind::Cuda) {
    return {open_cuda(device.index, memory), {}};
  }
  try {
    return {open_cuda(0, memory), {}};
  } catch (const Error& error) {
    return {open_cpu(), error.cause()};
  }
}

Devices OpenedDevices::devices() const {
  std::vector<Device> list(contexts.size());
  std::ranges::transform(contexts, list.begin(), &DeviceContext::device);
  return Devices(std::move(list));
}

OpenedDevices open_devices(const Devices& devices, MemoryMode memory) {
  std::vector<Device> list = devices.list();
  if (list.empty()) {
    // The first is asked for by name, so that a machine with none gets the usual error.
    open_device(Device::cuda(), memory);
    for (const GpuInfo& gpu : list_gpus()) {
      list.push_back(gpu.device);
    }
  }
  OpenedDevices opened;
  for (const Device device : list) {
    auto [context, reason] = open_device(device, memory);
    opened.contexts.push_back(std::move(context));
    opened.reason = std::move(reason);
  }
  return opened;
}

CallersGpu::CallersGpu() {
  call_driver("cuCtxGetCurrent", &context_);
}

CallersGpu::~CallersGpu() {
  call_driver("cuCtxSetCurrent", context_);
}

}  // namespace zerohop
