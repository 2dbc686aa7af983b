#include "core/cpu_device.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <thread>

#include <fmt/format.h>
#include <sched.h>
#include <sys/mman.h>

namespace zerohop {
namespace {

constexpr std::size_t kLeastMapped = std::size_t{128} << 10;

/// Memory that goes back to the system when it is freed. The C library would keep a run's large
/// blocks, in the heap of whichever thread asked for them.
Buffer map_pages(std::size_t size) {
  void* const pages =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    return Buffer::allocate(size);
  }
  return {std::shared_ptr<void>(pages, [size](void* start) { munmap(start, size); }), size};
}

struct CpuFence final : Fence {
  std::chrono::steady_clock::time_point passed_at;

  void wait() const override {}

  double seconds_since(const Fence& earlier) const override {
    const auto start = static_cast<const CpuFence&>(earlier).passed_at;
    return std::chrono::duration<double>(passed_at - start).count();
  }
};

class CpuQueue final : public Queue {
 public:
  using Queue::Queue;

  void record(Fence& fence) override {
    static_cast<CpuFence&>(fence).passed_at = std::chrono::steady_clock::now();
  }
  void wait(const Fence& fence) override { fence.wait(); }
  void synchronize() override {}

 private:
  void copy_bytes(const void* from, void* to, std::size_t size) override {
    std::memcpy(to, from, size);
  }
  bool runs_at_once() const override { return true; }
};

class CpuDevice final : public DeviceContext {
 public:
  Device device() const override { return Device::cpu(); }
  std::string name() const override { return fmt::format("{} cores", available_cores()); }
  bool is_asynchronous() const override { return false; }
  Memory memory_for(Purpose /*purpose*/) const override { return Memory::Host; }

  std::unique_ptr<Queue> make_queue(Priority /*priority*/) override {
    return std::make_unique<CpuQueue>(*this);
  }
  std::unique_ptr<Fence> make_fence() override { return std::make_unique<CpuFence>(); }

 private:
  Buffer allocate_memory(std::size_t size, Memory /*memory*/) override {
    return size < kLeastMapped ? Buffer::allocate(size) : map_pages(size);
  }
};

}  // namespace

std::shared_ptr<DeviceContext> open_cpu() {
  return std::make_shared<CpuDevice>();
}

int available_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
    return CPU_COUNT(&allowed);
  }
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

std::size_t available_host_bytes() {
  std::size_t kilobytes = 0;
  std::ifstream system("/proc/meminfo");
  for (std::string word; system >> word;) {
    if (word == "MemAvailable:") {
      system >> kilobytes;
    }
  }
  std::size_t bytes = kilobytes * 1024;
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (std::size_t limit = 0; std::ifstream(file) >> limit) {
      bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

}  // namespace zerohop
