#pragma once

#include <string>
#include <string_view>

namespace zerohop {

enum class DeviceKind { Auto, Cpu, Cuda };

/// A processor that a run computes on.
struct Device {
  DeviceKind kind = DeviceKind::Auto;
  int index = 0;

  static constexpr Device cpu() { return {DeviceKind::Cpu, 0}; }
  static constexpr Device cuda(int index = 0) { return {DeviceKind::Cuda, index}; }
  /// Reads `auto`, `cpu`, `cuda` or `cuda:N`.
  static Device parse(std::string_view text);

  friend constexpr bool operator==(const Device&, const Device&) = default;
};

std::string to_string(Device device);

/// How the host and a GPU share results and bulk data.
enum class MemoryMode {
  /// Mapped on an integrated GPU such as Jetson's, else Discrete.
  Auto,
  /// Each has its own memory, and data is copied between them.
  Discrete,
  /// Both address the same memory.
  Mapped,
};

}  // namespace zerohop
