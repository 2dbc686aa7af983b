#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "zerohop/device.hpp"

namespace zerohop {

struct GpuInfo {
  Device device;
  std::string name;
  /// CUDA's compute capability, such as 9 and 0.
  int capability_major = 0;
  int capability_minor = 0;
  std::int64_t memory_bytes = 0;
};

/// Something that zerohop uses where a machine has it.
struct Component {
  /// Stable, such as "cudnn" or "h264-nvdec".
  std::string name;
  bool available = false;
  /// Its version or what provides it; else why it is not available.
  std::string detail;
  /// What to install or do. Empty when it is available.
  std::string remedy;
};

/// What this machine offers. GPU codecs and back ends are those of the first GPU.
struct SystemInfo {
  std::vector<GpuInfo> gpus;
  std::vector<Component> libraries;
  std::vector<Component> decoders;
  std::vector<Component> encoders;
  std::vector<Component> backends;
};

/// Loads and tries each thing, which starts the GPU. What is missing is reported, never thrown.
SystemInfo system_info();

}  // namespace zerohop
