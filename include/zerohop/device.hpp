#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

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

/// One device, or several of one kind, over which a run spreads its streams. A device that is named
/// twice counts as two.
class Devices {
 public:
  Devices(Device device = {}) : list_{device} {}
  Devices(std::initializer_list<Device> list) : Devices(std::vector(list)) {}
  explicit Devices(std::vector<Device> list);

  static Devices all_gpus();
  /// Reads what Device::parse does, a list such as `cuda:0,cuda:1`, or `cuda:all`.
  static Devices parse(std::string_view text);

  /// Empty for `all_gpus`, since those are counted when a run is built.
  const std::vector<Device>& list() const { return list_; }
  DeviceKind kind() const { return list_.empty() ? DeviceKind::Cuda : list_.front().kind; }

  friend bool operator==(const Devices&, const Devices&) = default;

 private:
  std::vector<Device> list_;
};

std::string to_string(const Devices& devices);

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
