#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "media/live/coded_frame.hpp"

namespace zerohop {

/// Puts packets, in the order of decoding, on one clock that starts at 0 and runs on through
/// reconnections, loops and jumps. Within a stretch it keeps their timestamps' differences exactly.
class PacketClock {
 public:
  void set_rate(double fps) { step_ = std::max(std::llround(kTicksPerSecond / fps), 1LL); }
  /// The next timestamp has nothing to do with the last.
  void restart() { offset_.reset(); }
  /// The latest time that it has given.
  std::int64_t latest() const { return latest_.value_or(0); }

  /// `elapsed` is the ticks since the packet before, for a source that cannot be paused.
  std::int64_t place(std::optional<std::int64_t> stamp, std::optional<std::int64_t> elapsed) {
    // Some sources give every packet the same timestamp, which is as good as none.
    if (std::exchange(last_stamp_, stamp) == stamp && offset_) {
      stamp.reset();
    }
    const std::int64_t gap = stamp ? std::max(elapsed.value_or(0), step_) : elapsed.value_or(step_);
    std::int64_t ticks = latest_ ? *latest_ + std::max<std::int64_t>(gap, 1) : 0;
    if (stamp && offset_ && is_plausible(*stamp + *offset_, elapsed)) {
      ticks = *stamp + *offset_;
    } else if (stamp) {
      offset_ = ticks - *stamp;
    }
    latest_ = std::max(latest(), ticks);
    return ticks;
  }

 private:
  bool is_plausible(std::int64_t ticks, std::optional<std::int64_t> elapsed) const {
    constexpr int kMostReordered = 17;
    constexpr std::int64_t kMostEarly = 10 * kTicksPerSecond;
    const std::int64_t ahead = ticks - latest();
    return ahead >= -std::max(kMostReordered * step_, kTicksPerSecond) &&
           (!elapsed || ahead <= *elapsed + kMostEarly);
  }

  std::int64_t step_ = kTicksPerSecond / 25;
  std::optional<std::int64_t> offset_;
  std::optional<std::int64_t> latest_;
  std::optional<std::int64_t> last_stamp_;
};

}  // namespace zerohop
