#pragma once

#include <mutex>

#include "media/ffmpeg.hpp"
#include "media/frames/framing.hpp"
#include "media/live/coded_frame.hpp"

namespace zerohop {

/// What is needed to decode a run of packets, or to put them in another container.
class CodedTrack {
 public:
  explicit CodedTrack(const AVCodecParameters& parameters, const Framing& framing = {});

  /// As the source gave them.
  const AVCodecParameters& parameters() const { return *parameters_; }
  const Framing& framing() const { return framing_; }
  bool has_only_keyframes() const;
  /// One session or file can go on from this track with the other.
  bool is_like(const CodedTrack& other) const;

  /// A camera does not say how large its frames are, so their decoder does. Any thread may.
  void learn_from(const AVFrame& frame) const;
  /// For a muxer. Null until the size is known.
  av::Owned<AVCodecParameters> complete_parameters() const;

 private:
  av::Owned<AVCodecParameters> parameters_;
  Framing framing_;
  mutable std::mutex mutex_;
  mutable Size size_;
  mutable int format_;
};

/// It takes the packet's bytes, and leaves it empty.
CodedFrame coded_frame_of(AVPacket& packet, std::shared_ptr<const CodedTrack> track,
                          std::int64_t ticks);

}  // namespace zerohop
