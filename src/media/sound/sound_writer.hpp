#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "media/mp4_muxer.hpp"
#include "media/sound/aac_coder.hpp"
#include "media/sound/sound_track.hpp"
#include "zerohop/stats.hpp"

namespace zerohop {

/// Puts a stream's sound in an MP4 file: as it is if browsers play that, and else as AAC.
class SoundWriter {
 public:
  /// Adds its track, unless the sound must be left out.
  SoundWriter(std::shared_ptr<SoundTrack> sound, Mp4Muxer& file);

  /// What becomes of the sound, with no subject.
  Choice choice() const;

  /// Writes what has come of the sound that starts by `time`.
  void write_until(double time);
  /// Sound that outlasts the video is kept, unless the run stopped before the last frame.
  void finish(double last_time, double frame_length);

 private:
  void write_coded();
  void write(AVPacket& packet, AVRational time_base);

  std::shared_ptr<SoundTrack> sound_;
  int listener_;
  Mp4Muxer& file_;
  std::unique_ptr<AacCoder> coder_;
  AVStream* track_ = nullptr;
  av::Owned<AVPacket> coded_ = av::own(av_packet_alloc());
  /// In the track's ticks: the earliest that the next packet may start.
  std::optional<std::int64_t> earliest_;
};

}  // namespace zerohop
