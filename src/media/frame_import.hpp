#pragma once

#include <cstdint>
#include <span>

#include "media/ffmpeg.hpp"
#include "media/frame_reader.hpp"

namespace zerohop {

/// Copies FFmpeg's frames into the host's buffers: within the GPU for NVDEC's. A decoder has few
/// surfaces, and batches would hold more frames than that.
class FrameImporter {
 public:
  explicit FrameImporter(ReaderHost& host) : host_(host) {}

  /// `display_matrix` is the track's, and serves if the frame has none. The copy is done on return.
  Image import(const AVFrame& frame, std::span<const std::uint8_t> display_matrix);

 private:
  const AVFrame& to_eight_bits(const AVFrame& frame);
  Image copy(const AVFrame& frame, AVPixelFormat format, Color color, Memory memory);

  ReaderHost& host_;
  av::Owned<SwsContext> scaler_;
  av::Owned<AVFrame> converted_;
};

}  // namespace zerohop
