#pragma once

#include <chrono>
#include <stop_token>

#include "core/back_off.hpp"
#include "core/pool.hpp"
#include "media/live/coded_frame.hpp"

namespace zerohop {

/// Holds frames back until they are due.
class Pacer {
 public:
  explicit Pacer(double speed = 1) : speed_(speed) {}

  /// Takes it to be the stream's `time` now.
  void resume(double time) {
    start_ = std::chrono::steady_clock::now() - duration_of(time / speed_);
  }

  /// As `resume`, if the stream's `time` was due more than `grace` ago.
  void resume_if_overdue(double time, std::chrono::steady_clock::duration grace = {}) {
    if (due_at(time) < std::chrono::steady_clock::now() - grace) {
      resume(time);
    }
  }

  /// Sleeps until the stream's `time`, which never goes back. The frame counts as having come when
  /// it was due, so that a late thread shows in its latency.
  Arrival await(double time, const std::stop_token& stop) {
    using namespace std::chrono;
    // A source that has stalled does not rush to make up for it.
    resume_if_overdue(time, seconds(1));
    const auto due = due_at(time);
    if (!sleep_until(due, stop)) {
      throw Cancelled();
    }
    return {system_clock::now() - (steady_clock::now() - due), due};
  }

 private:
  std::chrono::steady_clock::time_point due_at(double time) const {
    return start_ + duration_of(time / speed_);
  }

  double speed_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::time_point::min();
};

}  // namespace zerohop
