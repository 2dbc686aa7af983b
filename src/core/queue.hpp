#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <utility>

#include "zerohop/buffer.hpp"

namespace zerohop {

class DeviceContext;

/// Memory that something else owns, as one end of a copy.
inline Buffer borrowed(const void* data, std::size_t size, Memory memory = Memory::Host) {
  return {std::shared_ptr<void>(std::shared_ptr<void>(), const_cast<void*>(data)), size, memory};
}

/// A point in a queue. It can be recorded again once nothing waits on it.
class Fence {
 public:
  virtual ~Fence() = default;

  /// Sleeps until the work that was enqueued before the fence is done.
  virtual void wait() const = 0;
  /// The device's time between two fences of one queue that have both passed.
  virtual double seconds_since(const Fence& earlier) const = 0;
};

/// Work that a device does in order, perhaps long after it was enqueued: a CUDA stream, or the
/// calling thread on the CPU. One thread uses a queue at a time.
class Queue {
 public:
  explicit Queue(DeviceContext& device) : device_(device) {}
  virtual ~Queue() = default;
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  DeviceContext& device() const { return device_; }

  /// Enqueues a copy of all of `from` to the start of `to`, and counts it if it crosses between
  /// host and device. The caller keeps both alive until it is done.
  void copy(const Buffer& from, const Buffer& to);

  /// A device buffer that holds `bytes`. It waits for the copy, so it is for warm-up alone.
  Buffer upload(std::span<const std::byte> bytes);

  virtual void record(Fence& fence) = 0;
  /// Holds later work back until `fence` has passed, without blocking the caller.
  virtual void wait(const Fence& fence) = 0;
  /// Sleeps until everything enqueued is done.
  virtual void synchronize() = 0;
  /// The cudaStream_t, or null.
  virtual void* native_handle() const { return nullptr; }

  /// Enqueues a CPU kernel. It may run later, so it captures by value, as a CUDA launch does.
  template <class Kernel>
  void submit(Kernel&& kernel) {
    if (runs_at_once()) {
      kernel();
    } else {
      defer(std::forward<Kernel>(kernel));
    }
  }

 protected:
  virtual void copy_bytes(const void* from, void* to, std::size_t size) = 0;
  virtual bool runs_at_once() const { return false; }
  virtual void defer(const std::function<void()>& kernel);

 private:
  DeviceContext& device_;
};

}  // namespace zerohop
