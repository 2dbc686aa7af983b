#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>

#include "core/queue.hpp"
#include "zerohop/buffer.hpp"
#include "zerohop/device.hpp"

namespace zerohop {

/// What memory is for. The device picks the kind of memory that suits.
enum class Purpose {
  /// Only kernels touch it.
  Device,
  /// Small results that kernels write and the host then reads.
  Boundary,
  /// Bulk data that the host reads or writes, on its way to or from the device.
  Staging,
};

enum class Priority {
  Normal,
  /// Short work that others wait on, such as handing over a decoded frame.
  High,
};

struct DeviceCounters {
  std::atomic<std::uint64_t> bytes_to_device = 0;
  std::atomic<std::uint64_t> bytes_to_host = 0;
  /// Allocations made outside any WarmUp.
  std::atomic<std::uint64_t> hot_device_allocations = 0;
  std::atomic<std::uint64_t> hot_pinned_allocations = 0;
  std::atomic<std::uint64_t> hot_host_allocations = 0;
};

/// While one lives, its thread is building or warming up, and may allocate.
class WarmUp {
 public:
  WarmUp();
  ~WarmUp();
  WarmUp(const WarmUp&) = delete;
  WarmUp& operator=(const WarmUp&) = delete;

  static bool active();
};

/// One run's use of one device: its memory, queues and fences.
class DeviceContext {
 public:
  virtual ~DeviceContext() = default;

  virtual Device device() const = 0;
  /// Such as "NVIDIA H100 80GB HBM3".
  virtual std::string name() const = 0;
  /// A GPU's, as nvidia-smi -L shows it; else empty.
  virtual std::string uuid() const { return {}; }
  /// Whether queues run behind the host, so that results need fences.
  virtual bool is_asynchronous() const = 0;
  virtual Memory memory_for(Purpose purpose) const = 0;
  /// How much more Purpose::Device memory there is now.
  virtual std::size_t free_bytes() const;
  /// Each thread calls this once before it uses the device.
  virtual void bind_thread() const {}

  virtual std::unique_ptr<Queue> make_queue(Priority priority) = 0;
  virtual std::unique_ptr<Fence> make_fence() = 0;

  /// Use ProfilerRange.
  virtual void begin_range(const char* /*name*/) const {}
  virtual void end_range() const {}

  /// Uninitialised memory, aligned to 256 bytes, that may outlive this context.
  Buffer allocate(std::size_t size, Purpose purpose);

  DeviceCounters& counters() { return counters_; }

  /// Makes every wait for this context's pools throw Cancelled, now and from now on.
  void cancel_waits() { cancellation_.request_stop(); }
  std::stop_token cancellation() const { return cancellation_.get_token(); }

 protected:
  virtual Buffer allocate_memory(std::size_t size, Memory memory) = 0;

 private:
  DeviceCounters counters_;
  std::stop_source cancellation_;
};

/// Names what its thread does while it lives, for a profiler that is attached to the device.
class ProfilerRange {
 public:
  ProfilerRange(const DeviceContext& device, const std::string& name) : device_(device) {
    device.begin_range(name.c_str());
  }
  ~ProfilerRange() { device_.end_range(); }
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;

 private:
  const DeviceContext& device_;
};

}  // namespace zerohop
