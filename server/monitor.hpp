#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "zerohop/graph.hpp"

namespace zerohop::server {

/// Watches the results go by: how each stream is doing lately, and the latest events.
class Monitor {
 public:
  /// Of the last two seconds.
  struct Pulse {
    double fps = 0;
    double median_latency = 0;
    double worst_latency = 0;
  };

  struct Notice {
    /// Counted from 1.
    std::uint64_t number = 0;
    std::string stream;
    std::string json;
  };

  /// The monitor must outlive the run.
  Graph node();

  Pulse pulse_of(int stream) const;
  void forget(int stream);

  std::uint64_t last_number() const;
  /// Those that it still has. It sleeps until there is one, or for so long.
  std::vector<Notice> events_after(std::uint64_t number, std::chrono::milliseconds timeout) const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Beat {
    Clock::time_point at;
    double latency = 0;
  };

  struct Beats {
    std::array<Beat, 128> latest;
    std::size_t count = 0;
  };

  void note(const Sample& sample);

  mutable std::mutex mutex_;
  mutable std::condition_variable noticed_;
  std::map<int, Beats> streams_;
  std::deque<Notice> notices_;
  std::uint64_t last_number_ = 0;
};

}  // namespace zerohop::server
