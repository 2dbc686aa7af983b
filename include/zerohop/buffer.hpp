#pragma once

#include <cstddef>
#include <memory>

#include "zerohop/device.hpp"

namespace zerohop {

enum class Memory {
  /// Ordinary memory.
  Host,
  /// Host memory that a GPU copies to and from at full speed.
  Pinned,
  /// Only the device can read it.
  Device,
  /// Both the host and the device can read it.
  Mapped,
};

/// Shared ownership of bytes that know where they live. Copying a Buffer copies no bytes.
class Buffer {
 public:
  Buffer() = default;
  /// `data` owns the bytes; use shared_ptr's aliasing constructor to lend memory of your own.
  Buffer(std::shared_ptr<void> data, std::size_t size, Memory memory = Memory::Host,
         Device device = Device::cpu());

  /// New host memory, aligned for any vector instruction and not initialised.
  static Buffer allocate(std::size_t size);

  std::byte* data() const { return static_cast<std::byte*>(data_.get()); }
  std::size_t size() const { return size_; }
  Memory memory() const { return memory_; }
  Device device() const { return device_; }
  bool host_readable() const { return memory_ != Memory::Device; }
  explicit operator bool() const { return data_ != nullptr; }

  template <class T>
  T* as() const {
    return static_cast<T*>(data_.get());
  }

  /// A part of this buffer that keeps the whole alive.
  Buffer slice(std::size_t offset, std::size_t size) const;

 private:
  std::shared_ptr<void> data_;
  std::size_t size_ = 0;
  Memory memory_ = Memory::Host;
  Device device_ = Device::cpu();
};

}  // namespace zerohop
