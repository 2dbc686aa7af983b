#pragma once

#include <memory>
#include <string>

#include "core/device_context.hpp"

namespace zerohop {

struct OpenedDevice {
  std::shared_ptr<DeviceContext> context;
  /// Why `auto` passed the GPU over; else empty.
  std::string reason;
};

/// Opens `device` and binds the calling thread to it. A named GPU opens or throws.
OpenedDevice open_device(Device device, MemoryMode memory);

/// The one symbol that is looked up in the CUDA part. Loading that library also registers its
/// implementations (see implementations.hpp).
using CudaEntry = void (*)(int index, MemoryMode memory, std::shared_ptr<DeviceContext>* opened);
inline constexpr const char* kCudaEntryName = "zerohop_open_cuda";

}  // namespace zerohop
