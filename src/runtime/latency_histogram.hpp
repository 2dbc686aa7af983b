#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "zerohop/stats.hpp"

namespace zerohop {

/// Percentiles in constant memory, however long a run lasts. One thread adds, and any may read.
class LatencyHistogram {
 public:
  void add(double seconds);
  Latency summary() const;

 private:
  double percentile(double fraction) const;

  /// Each is 2% wider than the one before, from a microsecond to over an hour.
  std::array<std::atomic<std::int64_t>, 1120> buckets_{};
  std::atomic<std::int64_t> count_ = 0;
  std::atomic<double> max_ = 0;
};

}  // namespace zerohop
