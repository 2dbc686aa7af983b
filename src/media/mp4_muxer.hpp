#pragma once

#include <filesystem>
#include <vector>

#include "media/ffmpeg.hpp"

namespace zerohop {

/// An MP4 file that is written in fragments, so that it plays up to the last of them if the
/// process dies. Each starts at a keyframe of the first track.
class Mp4Muxer {
 public:
  explicit Mp4Muxer(std::filesystem::path path);

  AVStream& add_track(const AVCodecParameters& codec, AVRational time_base);
  AVStream& add_track(const AVCodecContext& encoder);
  /// Creates the file. It may change the tracks' time bases.
  void begin();

  /// `packet` is in the track's time base, and later than the one before it. It is emptied.
  void write(const AVStream& track, AVPacket& packet);
  void finish();

 private:
  void check(int status) const;
  void pass_on(AVPacket& packet);
  bool can_end_fragment(double time) const;
  void end_fragment();

  std::filesystem::path path_;
  av::Owned<AVFormatContext> container_;
  /// For each track, the latest packet. It waits for the next, which tells how long it lasts.
  std::vector<av::Owned<AVPacket>> held_;
  bool has_fragment_ = false;
};

}  // namespace zerohop
