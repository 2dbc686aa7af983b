#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "media/container/timeline.hpp"
#include "media/ffmpeg.hpp"

namespace zerohop {

struct Timestamps {
  /// When the frame's own packet is to be shown.
  std::optional<std::int64_t> shown;
  /// When the packet that brought the frame out of the decoder is to be decoded.
  std::optional<std::int64_t> decoded;

  static Timestamps of(const AVFrame& frame) {
    const auto known = [](std::int64_t ticks) {
      return ticks == AV_NOPTS_VALUE ? std::nullopt : std::optional(ticks);
    };
    return {known(frame.pts), known(frame.pkt_dts)};
  }

  bool operator==(const Timestamps&) const = default;
};

/// Gives a file's frames their times, by the kind of timestamp that has run backwards less often.
/// AVFrame::best_effort_timestamp is the same choice, but made from one decoder's frames alone.
class FrameClock {
 public:
  FrameClock(const Stream& stream, AVRational time_base)
      : timeline_(stream), tick_length_(time_base.num) {}

  double next(const Timestamps& frame) {
    shown_.observe(frame.shown, frame.decoded);
    decoded_.observe(frame.decoded, frame.shown);
    const bool trusts_shown = frame.shown && (!frame.decoded || shown_.faults <= decoded_.faults);
    const std::optional<std::int64_t> ticks = trusts_shown ? frame.shown : frame.decoded;
    return timeline_.next(ticks ? std::optional(*ticks * tick_length_) : std::nullopt);
  }

  double origin() const { return timeline_.origin(); }

 private:
  struct Record {
    std::int64_t latest = std::numeric_limits<std::int64_t>::min();
    std::int64_t faults = 0;

    void observe(std::optional<std::int64_t> ticks, std::optional<std::int64_t> stand_in) {
      faults += ticks && *ticks <= latest ? 1 : 0;
      latest = ticks.value_or(stand_in.value_or(latest));
    }
  };

  Timeline timeline_;
  std::int64_t tick_length_;
  Record shown_;
  Record decoded_;
};

}  // namespace zerohop
