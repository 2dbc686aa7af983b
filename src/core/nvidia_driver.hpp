#pragma once

#include <string>
#include <vector>

#include "zerohop/system.hpp"

// What NVIDIA's driver says of itself. This needs no CUDA part, so it also answers where that is
// what is missing. Each function throws an Error that says what to install.

namespace zerohop {

/// Such as "580.95.05".
std::string nvidia_driver_version();
/// The newest CUDA that the driver runs, such as "13.0". Throws if that is too old.
std::string driver_cuda_version();
std::vector<GpuInfo> list_gpus();
/// The same, but empty where that throws.
std::vector<GpuInfo> gpus_if_any();

}  // namespace zerohop
