#pragma once

#include <span>
#include <string_view>

#include "zerohop/buffer.hpp"
#include "zerohop/geometry.hpp"

namespace zerohop {

struct JpegJob {
  std::string_view file;
  Size size;
  /// Receives tightly packed pixels. No work on it may be pending: the hardware back end is
  /// reported to ignore stream order.
  Buffer rgb;
  /// Set to the name of what decoded it; left null if nothing could.
  const char* decoder = nullptr;
};

/// Decodes batches of JPEG files. Only CUDA devices provide it.
class GpuJpegDecoder {
 public:
  struct Config {};

  virtual ~GpuJpegDecoder() = default;

  /// Returns when the pixels are there.
  virtual void decode(std::span<JpegJob* const> jobs) = 0;
};

}  // namespace zerohop
