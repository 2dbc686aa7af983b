#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"

namespace zerohop {

/// Keys in rising order.
struct SortedKeys {
  const std::uint32_t* keys = nullptr;
  /// Where each was before. Equal keys keep their order.
  const int* origins = nullptr;
  int count = 0;

  /// The place of the first key that is not below `key`.
  ZEROHOP_SHARED int count_below(std::uint32_t key) const {
    int low = 0;
    int high = count;
    while (low < high) {
      const int middle = low + (high - low) / 2;
      if (keys[middle] < key) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

/// All its pointers are to device memory.
class Sorter {
 public:
  struct Config {};

  virtual ~Sorter() = default;

  /// No key is above `highest`. The result lasts until the work of the next call.
  virtual SortedKeys sort(const std::uint32_t* keys, int count, std::uint32_t highest) = 0;
  /// Replaces each value with the sum of those before it.
  virtual void sum_earlier(int* values, int count) = 0;
};

}  // namespace zerohop
