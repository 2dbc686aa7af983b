#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "media/ffmpeg.hpp"

namespace zerohop {

/// Turns sound of any codec into mono or stereo AAC. Packets that do not decode leave a gap.
class AacCoder {
 public:
  /// Null if FFmpeg lacks the decoder or the encoder.
  static std::unique_ptr<AacCoder> open(const AVCodecParameters& from, AVRational time_base);

  /// Its time base is that of the packets that it gives.
  const AVCodecContext& encoder() const { return *encoder_; }

  /// After each of these, call `receive` until it returns false.
  void send(const AVPacket& packet);
  void send_end();
  bool receive(AVPacket& packet);

 private:
  void resample_decoded();
  bool prepare_resampler();
  bool feed_encoder();
  void describe(AVFrame& frame) const;
  std::int64_t samples_waiting() const;

  av::Owned<AVCodecContext> decoder_;
  av::Owned<AVCodecContext> encoder_;
  /// It also holds samples until they fill one of the encoder's frames.
  av::Owned<SwrContext> resampler_;
  av::Owned<AVFrame> decoded_ = av::own(av_frame_alloc());
  /// When the first sample that waits is due.
  std::optional<std::int64_t> position_;
  bool has_ended_ = false;
};

}  // namespace zerohop
