#pragma once

#include <cstddef>

#include "core/device_context.hpp"

namespace zerohop {

/// Device memory that only one queue's work touches, and that grows to what is asked of it.
template <class T>
class DeviceArray {
 public:
  /// Growing loses the values, and waits for the queue.
  T* reserve(Queue& queue, std::size_t count) {
    if (!memory_ || memory_.size() < count * sizeof(T)) {
      const WarmUp warm_up;
      // Sizes that creep upwards, as those of sweeps do, must not allocate each time.
      const std::size_t room = memory_ ? count + count / 4 : count + 1;
      queue.synchronize();
      memory_ = {};
      memory_ = queue.device().allocate(room * sizeof(T), Purpose::Device);
    }
    return data();
  }

  T* data() const { return memory_.as<T>(); }
  const Buffer& buffer() const { return memory_; }

 private:
  Buffer memory_;
};

}  // namespace zerohop
