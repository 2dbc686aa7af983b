#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "zerohop/stats.hpp"

namespace zerohop {

/// The samples that have met one edge. Any thread may read them, and takes no lock.
struct EdgeCounters {
  std::atomic<std::int64_t> offered = 0;
  std::atomic<std::int64_t> delivered = 0;
  std::atomic<std::int64_t> dropped = 0;
  std::atomic<double> blocked_seconds = 0;

  EdgeStats read(const std::string& from, const std::string& to) const {
    EdgeStats stats{.from = from, .to = to, .delivered = delivered, .dropped = dropped};
    // Read last, so that it covers all that the other two have counted.
    stats.offered = offered;
    stats.queued = stats.offered - stats.delivered - stats.dropped;
    stats.blocked_seconds = blocked_seconds;
    return stats;
  }
};

}  // namespace zerohop
