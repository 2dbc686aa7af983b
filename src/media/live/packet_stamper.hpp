#pragma once

#include <optional>

#include "media/live/coded_track.hpp"
#include "media/live/packet_clock.hpp"

namespace zerohop {

/// Turns a demuxer's packet into a frame on `clock`, and empties it. `time_base` is empty where
/// its timestamps are made up; `elapsed` is as for PacketClock::place.
inline CodedFrame stamp(AVPacket& packet, std::shared_ptr<const CodedTrack> track,
                        std::optional<AVRational> time_base, PacketClock& clock,
                        std::optional<std::int64_t> elapsed = std::nullopt) {
  // An edit list hides it, so it takes no time.
  if ((packet.flags & AV_PKT_FLAG_DISCARD) != 0) {
    return coded_frame_of(packet, std::move(track), clock.latest());
  }
  const std::int64_t stated = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
  std::optional<std::int64_t> ticks;
  if (time_base && stated != AV_NOPTS_VALUE) {
    // No sum of two may overflow, whatever a peer sends.
    constexpr std::int64_t kFarthest = std::int64_t{1} << 56;
    ticks =
        std::clamp(av_rescale_q(stated, *time_base, {1, kTicksPerSecond}), -kFarthest, kFarthest);
  }
  return coded_frame_of(packet, std::move(track), clock.place(ticks, elapsed));
}

}  // namespace zerohop
