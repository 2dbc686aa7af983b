#pragma once

#include <chrono>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "core/ring.hpp"

namespace zerohop {

/// A bounded queue between threads. A full one puts its producer to sleep.
template <class T>
class BoundedQueue {
 public:
  using Duration = std::chrono::nanoseconds;

  struct Wait {
    /// For the first item. Unset means for ever.
    std::optional<Duration> timeout;
    /// After the first item, for the rest.
    Duration linger{};
  };

  explicit BoundedQueue(std::size_t capacity) : items_(capacity) {}

  /// Moves the items in. False means that the queue was cancelled, and some were not taken.
  /// With `most`, it takes the queue for full when that many wait.
  bool push(std::span<T> items, std::size_t most = std::numeric_limits<std::size_t>::max()) {
    const auto has_room = [&] { return !items_.full() && items_.size() < most; };
    std::unique_lock lock(mutex_);
    // Also with nothing to push, so that an idle producer learns of it.
    if (closed_) {
      return false;
    }
    for (T& item : items) {
      if (!has_room()) {
        arrived_.notify_all();
        left_.wait(lock, [&] { return has_room() || closed_; });
      }
      if (closed_) {
        return false;
      }
      items_.push(std::move(item));
    }
    if (items_.size() >= awaited_) {
      lock.unlock();
      arrived_.notify_all();
    }
    return true;
  }

  /// Appends up to `most` items. False means the end; after a timeout it is true, with no item.
  bool pop(std::vector<T>& into, std::size_t most, const Wait& wait = {}) {
    std::unique_lock lock(mutex_);
    const auto has_any = [this] { return !items_.empty() || closed_; };
    if (!wait.timeout) {
      arrived_.wait(lock, has_any);
    } else if (!arrived_.wait_for(lock, *wait.timeout, has_any)) {
      return true;
    }
    if (wait.linger > Duration::zero()) {
      awaited_ = most;
      arrived_.wait_for(lock, wait.linger, [&] { return items_.size() >= most || closed_; });
      awaited_ = 1;
    }
    const bool more = !items_.empty();
    for (; most > 0 && !items_.empty(); --most) {
      into.push_back(items_.pop());
    }
    lock.unlock();
    left_.notify_all();
    return more;
  }

  /// Takes no more. What is queued can still be popped.
  void close() { shut(false); }
  /// Takes no more, and drops what is queued.
  void cancel() { shut(true); }

 private:
  void shut(bool drop) {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    while (drop && !items_.empty()) {
      items_.pop();
    }
    arrived_.notify_all();
    left_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::condition_variable left_;
  Ring<T> items_;
  /// A lingering consumer is not woken for fewer.
  std::size_t awaited_ = 1;
  bool closed_ = false;
};

}  // namespace zerohop
