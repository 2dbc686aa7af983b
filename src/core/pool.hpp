#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <stop_token>
#include <vector>

#include "core/ring.hpp"

namespace zerohop {

/// Unwinds a thread whose run is being cut short. It is not an error.
struct Cancelled : std::exception {};

/// Lends a fixed set of items as shared_ptrs, without using the heap. An item returns when its
/// last owner lets go, and a loan may outlive the pool.
template <class T>
class Pool {
 public:
  explicit Pool(std::vector<T> items) : state_(std::make_shared<State>(std::move(items))) {}

  /// Sleeps until an item is free. Throws Cancelled when `stop` is requested first.
  std::shared_ptr<T> acquire(const std::stop_token& stop) const {
    std::unique_lock lock = lock_with_free(1, stop);
    const std::size_t slot = state_->free.pop();
    lock.unlock();
    return {&state_->items[slot], [](T* /*kept*/) {}, SlotAllocator<T>{state_, slot}};
  }

  /// Sleeps until `count` items are free, and takes none.
  void await(std::size_t count, const std::stop_token& stop) const { lock_with_free(count, stop); }

  bool has_free() const {
    const std::scoped_lock lock(state_->mutex);
    return !state_->free.empty();
  }

  /// Some thread sleeps until items return.
  bool is_awaited() const {
    const std::scoped_lock lock(state_->mutex);
    return state_->waiters > 0;
  }

 private:
  std::unique_lock<std::mutex> lock_with_free(std::size_t count,
                                              const std::stop_token& stop) const {
    std::unique_lock lock(state_->mutex);
    ++state_->waiters;
    const bool has_enough =
        state_->returned.wait(lock, stop, [&] { return state_->free.size() >= count; });
    --state_->waiters;
    if (!has_enough) {
      throw Cancelled();
    }
    return lock;
  }

  struct alignas(std::max_align_t) ControlBlock {
    std::array<std::byte, 96> bytes;
  };

  struct State {
    explicit State(std::vector<T> all)
        : items(std::move(all)), blocks(items.size()), free(items.size()) {
      for (std::size_t slot = 0; slot < items.size(); ++slot) {
        free.push(slot);
      }
    }

    std::vector<T> items;
    std::vector<ControlBlock> blocks;
    std::mutex mutex;
    std::condition_variable_any returned;
    Ring<std::size_t> free;
    int waiters = 0;
  };

  // Puts a shared_ptr's control block in its slot. The slot is freed here and not by the deleter,
  // because the control block is still in use when the deleter runs.
  template <class Block>
  struct SlotAllocator {
    using value_type = Block;

    SlotAllocator(std::shared_ptr<State> pool, std::size_t index)
        : state(std::move(pool)), slot(index) {}
    template <class Other>
    SlotAllocator(const SlotAllocator<Other>& other) : state(other.state), slot(other.slot) {}

    Block* allocate(std::size_t /*one*/) {
      static_assert(sizeof(Block) <= sizeof(ControlBlock));
      return reinterpret_cast<Block*>(&state->blocks[slot]);
    }

    void deallocate(Block* /*block*/, std::size_t /*one*/) {
      const std::scoped_lock lock(state->mutex);
      state->free.push(slot);
      state->returned.notify_one();
    }

    std::shared_ptr<State> state;
    std::size_t slot;
  };

  std::shared_ptr<State> state_;
};

}  // namespace zerohop
