#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "zerohop/sample.hpp"

namespace zerohop {

/// Turns a stream's timestamps into seconds from its first frame that only ever rise.
class Timeline {
 public:
  explicit Timeline(const Stream& stream)
      : ticks_per_second_(stream.ticks_per_second),
        frame_ticks_(std::max<std::int64_t>(std::llround(ticks_per_second_ / stream.fps), 1)) {}

  /// `ticks` is empty for a frame that has no timestamp.
  double next(const std::optional<std::int64_t>& ticks) {
    const std::int64_t stated = ticks.value_or(previous_);
    // Some files give every frame the same timestamp, which is as good as none.
    const bool is_usable = ticks.has_value() && (!has_origin_ || stated != previous_);
    const std::int64_t expected = last_ < 0 ? 0 : last_ + frame_ticks_;
    previous_ = stated;

    // A long jump back is a clock that restarted; a short one is jitter.
    const std::int64_t jitter = std::min(kFramesOfJitter * frame_ticks_, ticks_per_second_);
    if (is_usable && (!has_origin_ || stated - origin_ < last_ - jitter)) {
      origin_ = stated - expected;
      has_origin_ = true;
    }
    last_ = std::max(is_usable ? stated - origin_ : expected, last_ + 1);
    return static_cast<double>(last_) / static_cast<double>(ticks_per_second_);
  }

  /// The timestamp, in seconds, that stands for 0. It changes when the clock restarts.
  double origin() const {
    return static_cast<double>(origin_) / static_cast<double>(ticks_per_second_);
  }

 private:
  /// Frames that are stamped in the order of decoding go back by no more than this.
  static constexpr int kFramesOfJitter = 4;

  std::int64_t ticks_per_second_;
  std::int64_t frame_ticks_;
  bool has_origin_ = false;
  std::int64_t origin_ = 0;
  std::int64_t previous_ = 0;
  std::int64_t last_ = -1;
};

}  // namespace zerohop
