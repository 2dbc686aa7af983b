#pragma once

#include <algorithm>
#include <array>
#include <span>

namespace zerohop {

/// A short list that is passed by value. A batch's jobs travel to a kernel in one, as launch
/// arguments, so there is no descriptor to copy to the device and keep alive.
template <class T, int Capacity>
struct FixedVector {
  std::array<T, Capacity> items;
  int size = 0;

  constexpr const T& operator[](int index) const { return items[index]; }
  constexpr const T* begin() const { return items.data(); }
  constexpr const T* end() const { return items.data() + size; }
};

/// Calls `launch` with each run of at most Capacity jobs, in order.
template <int Capacity, class T, class Launch>
void in_chunks(std::span<const T> jobs, const Launch& launch) {
  while (!jobs.empty()) {
    FixedVector<T, Capacity> chunk;
    chunk.size = std::min(Capacity, static_cast<int>(jobs.size()));
    std::copy_n(jobs.begin(), chunk.size, chunk.items.begin());
    launch(chunk);
    jobs = jobs.subspan(chunk.size);
  }
}

}  // namespace zerohop
