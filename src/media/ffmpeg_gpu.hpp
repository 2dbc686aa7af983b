#pragma once

struct AVBufferRef;

namespace zerohop {

/// A GPU as FFmpeg's NVDEC and NVENC codecs see it. Their work goes on the queue that it was made
/// on. Only CUDA devices provide it.
class FfmpegGpu {
 public:
  struct Config {};

  virtual ~FfmpegGpu() = default;

  /// An AVHWDeviceContext, or null when FFmpeg was built without CUDA or cannot load the driver.
  virtual AVBufferRef* context() const = 0;
};

}  // namespace zerohop
