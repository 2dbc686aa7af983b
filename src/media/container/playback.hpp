#pragma once

#include <cstdint>

#include "media/container/demuxer.hpp"
#include "media/container/frame_clock.hpp"
#include "media/frame_reader.hpp"

namespace zerohop {

/// Follows a file's frames in the order of showing: it gives each its time, keeps the sound in
/// step, and says at the end what was lost.
class Playback {
 public:
  Playback(const Demuxer& demuxer, ReaderHost& host)
      : demuxer_(demuxer), host_(host), clock_(demuxer.describe(), demuxer.time_base()) {}

  Frame show(Image image, const Timestamps& timestamps);
  /// `flaws` counts the packets that did not decode, and the frames that did only in part.
  void end(std::int64_t flaws) const;

 private:
  const Demuxer& demuxer_;
  ReaderHost& host_;
  FrameClock clock_;
  std::int64_t frames_ = 0;
  double time_ = 0;
};

}  // namespace zerohop
