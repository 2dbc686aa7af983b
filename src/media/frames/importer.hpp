#pragma once

#include "media/ffmpeg.hpp"
#include "media/frame_reader.hpp"
#include "media/frames/framing.hpp"
#include "media/frames/narrower.hpp"

namespace zerohop {

/// Copies FFmpeg's frames into the host's buffers: within the GPU for NVDEC's. A decoder has few
/// surfaces, and batches would hold more frames than that.
class FrameImporter {
 public:
  explicit FrameImporter(ReaderHost& host) : host_(host), narrower_(host) {}

  /// The copy is done on return.
  Image import(const AVFrame& frame, const Framing& framing);

 private:
  const AVFrame& in_plain_format(const AVFrame& frame);
  Image copy(const FramePixels& pixels);

  ReaderHost& host_;
  FrameNarrower narrower_;
  av::Owned<SwsContext> scaler_;
  av::Owned<AVFrame> converted_;
};

}  // namespace zerohop
