#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/device_context.hpp"

namespace zerohop {

inline constexpr int kMostDevices = 32;

struct OpenedDevice {
  std::shared_ptr<DeviceContext> context;
  /// Why `auto` passed the GPU over; else empty.
  std::string reason;
};

/// Opens `device` and binds the calling thread to it. A named GPU opens or throws.
OpenedDevice open_device(Device device, MemoryMode memory);

struct OpenedDevices {
  std::vector<std::shared_ptr<DeviceContext>> contexts;
  std::string reason;

  Devices devices() const;
};

OpenedDevices open_devices(const Devices& devices, MemoryMode memory);

/// When it goes, its thread is back on the GPU that it was on before, so that the caller's own CUDA
/// code goes on where it was.
class CallersGpu {
 public:
  CallersGpu();
  ~CallersGpu();
  CallersGpu(const CallersGpu&) = delete;
  CallersGpu& operator=(const CallersGpu&) = delete;

 private:
  void* context_ = nullptr;
};

/// The one symbol that is looked up in the CUDA part. Loading that library also registers its
/// implementations (see implementations.hpp).
using CudaEntry = void (*)(int index, MemoryMode memory, std::shared_ptr<DeviceContext>* opened);
inline constexpr const char* kCudaEntryName = "zerohop_open_cuda";

}  // namespace zerohop
