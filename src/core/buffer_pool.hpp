#pragma once

#include <mutex>
#include <optional>
#include <stop_token>

#include "core/device_context.hpp"
#include "core/pool.hpp"

namespace zerohop {

/// Lends a bounded number of buffers. It allocates all of them at the first request, and again
/// when a request is larger than any before.
class BufferPool {
 public:
  /// A pool holds `wanted` buffers, or fewer when they are large, but never fewer than `least`.
  struct Count {
    int least = 1;
    int wanted = 1;
  };

  BufferPool(DeviceContext& device, Purpose purpose, Count count);

  /// Makes the next request allocate afresh, if the pool holds fewer.
  void enlarge(Count count);

  /// Before the first request: holds `count` more buffers, or as many of them as fit in `bytes`.
  void add_spares(int count, std::size_t bytes);
  /// How many of them it holds once it has served a request of `size`.
  int spares_for(std::size_t size);

  /// Allocates now what a request of `size` would.
  void reserve(std::size_t size) { pool_for(size); }

  /// Sleeps until a buffer is free. Throws Cancelled when the run is cut short, or on `stop`.
  Buffer acquire(std::size_t size) { return acquire(size, device_.cancellation()); }
  Buffer acquire(std::size_t size, const std::stop_token& stop);

  /// Sleeps until `count` buffers, at most Count::least, are free. For a pool with one user.
  void await(std::size_t count) const {
    if (pool_) {
      pool_->await(count, device_.cancellation());
    }
  }

  /// Whether a request would be served at once.
  bool has_free() const {
    const std::scoped_lock lock(mutex_);
    return !pool_ || pool_->has_free();
  }

  /// Lets go of its memory, once the loans are back. The next request allocates afresh.
  void release() {
    const std::scoped_lock lock(mutex_);
    pool_.reset();
    slot_size_ = 0;
  }

  /// Some thread sleeps until buffers return. Any thread may ask.
  bool is_awaited() const {
    const std::scoped_lock lock(mutex_);
    return pool_ && pool_->is_awaited();
  }

 private:
  Pool<Buffer> pool_for(std::size_t size);
  std::size_t spares_of(std::size_t slot_size) const;

  DeviceContext& device_;
  Purpose purpose_;
  Count count_;
  std::size_t most_spares_ = 0;
  std::size_t spare_bytes_ = 0;
  mutable std::mutex mutex_;
  std::size_t slot_size_ = 0;
  std::optional<Pool<Buffer>> pool_;
};

}  // namespace zerohop
