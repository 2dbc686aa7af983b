#include "media/container/playback.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "media/sound/sound_track.hpp"

namespace zerohop {

Frame Playback::show(Image image, const Timestamps& timestamps) {
  ++frames_;
  time_ = clock_.next(timestamps);
  if (const auto& sound = demuxer_.describe().sound) {
    sound->follow(clock_.origin());
  }
  return {.image = std::move(image), .time = time_};
}

void Playback::end(std::int64_t flaws) const {
  if (const auto& sound = demuxer_.describe().sound) {
    sound->end_video(time_);
  }
  const std::string& source = demuxer_.source();
  const std::string& early_end = demuxer_.early_end();
  // The demuxer and the decoder often trip over the same place.
  const std::int64_t damage = std::max(flaws - demuxer_.lead_in(), demuxer_.faults());

  if (frames_ > 0 && damage == 0 && early_end.empty()) {
    if (demuxer_.lead_in() > 0 && frames_ < demuxer_.packets()) {
      host_.warn(fmt::format("'{}' starts between keyframes; packets passed over: {}", source,
                             demuxer_.lead_in()));
    }
    return;
  }
  const std::int64_t expected = std::max(demuxer_.describe().expected_frames, demuxer_.packets());
  host_.warn(fmt::format("'{}' gave {} of about {} frames{}", source, frames_,
                         std::max(expected, frames_),
                         damage > 0 ? fmt::format("; damaged places: {}", damage) : ""));
  host_.defer_error(Error("codec.damaged",
                          early_end.empty() ? fmt::format("'{}' is damaged", source)
                                            : fmt::format("'{}' cannot be read past {:.2f} s ({})",
                                                          source, time_, early_end),
                          "the frames that decoded were kept; get an intact copy for the rest"));
}

}  // namespace zerohop
