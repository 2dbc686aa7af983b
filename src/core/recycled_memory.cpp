#include "core/recycled_memory.hpp"

#include <mutex>

namespace zerohop {
namespace {

// The standard synchronised pool searches every thread's pools to free another thread's block,
// which here is the usual case.
class LockedPool final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    const std::scoped_lock lock(mutex_);
    return pool_.allocate(size, alignment);
  }

  void do_deallocate(void* block, std::size_t size, std::size_t alignment) override {
    const std::scoped_lock lock(mutex_);
    pool_.deallocate(block, size, alignment);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::mutex mutex_;
  std::pmr::unsynchronized_pool_resource pool_{{.largest_required_pool_block = 1 << 16}};
};

}  // namespace

std::pmr::memory_resource& recycled_memory() {
  // Never destroyed, because a user's static sample may outlive any static of ours.
  static auto* const pool = new LockedPool();
  return *pool;
}

}  // namespace zerohop
