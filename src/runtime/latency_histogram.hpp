#pragma once

#include <array>
#include <cstdint>

#include "zerohop/stats.hpp"

namespace zerohop {

/// Percentiles in constant memory, however long a run lasts.
class LatencyHistogram {
 public:
  void add(double seconds);
  Latency summary() const;

 private:
  double percentile(double fraction) const;

  /// Each is 2% wider than the one before, from a microsecond to over an hour.
  std::array<std::int64_t, 1120> buckets_{};
  std::int64_t count_ = 0;
  double max_ = 0;
};

}  // namespace zerohop
