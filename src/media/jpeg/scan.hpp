#pragma once

#include <cstdint>

#include <cuda_runtime_api.h>

#include "media/jpeg/blocks.hpp"

namespace zerohop::jpeg {

/// Intervals share nothing, so each is a thread block's job. Their markers add about 1% to a file.
inline constexpr int kIntervalUnits = 16;

constexpr int count_intervals(Size size) {
  return divide_up(count_units(size), kIntervalUnits);
}

/// It starts as zeros, and the kernel leaves it fit for the next launch.
struct Ledger {
  /// Of the whole scan, even if it did not fit.
  std::uint64_t bytes;
  unsigned next_interval;
};

/// Where an interval tells those after it how long it is. It starts as zeros.
struct alignas(8) Receipt {
  unsigned launch;
  unsigned bytes;
};

/// The pixels of a file, to its end. All pointers are the device's.
struct Scan {
  ImageView image;
  /// For luma, and for chroma.
  const Tables* tables;
  Ledger* ledger;
  /// One for each interval.
  Receipt* receipts;
  /// Not 0, and not that of any receipt that is still there.
  unsigned launch;
  std::uint8_t* output;
  std::uint64_t capacity;
};

void launch_scan(const Scan& scan, cudaStream_t stream);

}  // namespace zerohop::jpeg
