#include "support/late_device.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <future>
#include <mutex>
#include <random>
#include <thread>

namespace zerohop::testing {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kPoison = 0xDB;

struct LateFence final : Fence {
  std::shared_future<Clock::time_point> passed;

  void wait() const override {
    if (passed.valid()) {
      passed.wait();
    }
  }

  double seconds_since(const Fence& earlier) const override {
    const auto start = static_cast<const LateFence&>(earlier).passed.get();
    return std::chrono::duration<double>(passed.get() - start).count();
  }
};

class LateQueue final : public Queue {
 public:
  LateQueue(DeviceContext& device, unsigned seed)
      : Queue(device), thread_([this, seed](const std::stop_token& stop) { serve(stop, seed); }) {}

  void record(Fence& fence) override {
    auto promise = std::make_shared<std::promise<Clock::time_point>>();
    static_cast<LateFence&>(fence).passed = promise->get_future().share();
    defer([promise] { promise->set_value(Clock::now()); });
  }

  void wait(const Fence& fence) override {
    defer([recorded = static_cast<const LateFence&>(fence)] { recorded.wait(); });
  }

  void synchronize() override {
    LateFence idle;
    record(idle);
    idle.wait();
  }

 private:
  void copy_bytes(const void* from, void* to, std::size_t size) override {
    defer([=] { std::memcpy(to, from, size); });
  }

  void defer(const std::function<void()>& kernel) override {
    const std::scoped_lock lock(mutex_);
    kernels_.push_back(kernel);
    arrived_.notify_one();
  }

  void serve(const std::stop_token& stop, unsigned seed) {
    std::mt19937 random(seed);
    std::unique_lock lock(mutex_);
    while (arrived_.wait(lock, stop, [this] { return !kernels_.empty(); })) {
      const std::function<void()> kernel = std::move(kernels_.front());
      kernels_.pop_front();
      lock.unlock();
      if (random() % 4 == 0) {
        std::this_thread::sleep_for(std::chrono::microseconds(random() % 400));
      }
      kernel();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<std::function<void()>> kernels_;
  std::jthread thread_;
};

class LateDevice final : public DeviceContext {
 public:
  LateDevice(unsigned seed, std::size_t free_bytes, int index)
      : next_seed_(seed * 1000), free_bytes_(free_bytes), index_(index) {}

  std::size_t most_bytes_held() const { return most_held_; }

  Device device() const override { return {DeviceKind::Cpu, index_}; }
  std::string name() const override { return "late test device"; }
  bool is_asynchronous() const override { return true; }
  std::size_t free_bytes() const override { return free_bytes_; }

  Memory memory_for(Purpose purpose) const override {
    return purpose == Purpose::Staging ? Memory::Pinned : Memory::Device;
  }

  std::unique_ptr<Queue> make_queue(Priority /*priority*/) override {
    return std::make_unique<LateQueue>(*this, next_seed_++);
  }
  std::unique_ptr<Fence> make_fence() override { return std::make_unique<LateFence>(); }

 private:
  Buffer allocate_memory(std::size_t size, Memory memory) override {
    const Buffer block = Buffer::allocate(size);
    std::memset(block.data(), kPoison, size);
    const std::size_t counted = memory == Memory::Device ? size : 0;
    const std::size_t now_held = *held_ += counted;
    for (std::size_t most = 0;
         most < now_held && !most_held_.compare_exchange_weak(most, now_held);) {
    }
    const auto poison = [block, counted, held = held_](void* data) {
      std::memset(data, kPoison, block.size());
      *held -= counted;
    };
    return {std::shared_ptr<void>(block.data(), poison), size, memory, device()};
  }

  std::atomic<unsigned> next_seed_;
  std::size_t free_bytes_;
  int index_;
  /// Shared, because memory may outlive its device.
  std::shared_ptr<std::atomic<std::size_t>> held_ = std::make_shared<std::atomic<std::size_t>>();
  std::atomic<std::size_t> most_held_ = 0;
};

}  // namespace

std::shared_ptr<DeviceContext> open_late_device(unsigned seed, std::size_t free_bytes, int index) {
  return std::make_shared<LateDevice>(seed, free_bytes, index);
}

std::size_t most_bytes_held(const DeviceContext& late_device) {
  return dynamic_cast<const LateDevice&>(late_device).most_bytes_held();
}

}  // namespace zerohop::testing
