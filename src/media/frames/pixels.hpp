#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/queue.hpp"
#include "media/ffmpeg.hpp"
#include "zerohop/image.hpp"

namespace zerohop {

/// The pixels of one of FFmpeg's frames, on the host or in a surface of NVDEC's.
class FramePixels {
 public:
  explicit FramePixels(const AVFrame& frame);

  const AVFrame& frame() const { return frame_; }
  const AVPixFmtDescriptor& layout() const { return *av_pix_fmt_desc_get(format_); }
  Memory memory() const { return frame_.format == AV_PIX_FMT_CUDA ? Memory::Device : Memory::Host; }
  Color color() const;

  /// Whether a Channel can point at each component: whole bytes, or words with the low byte first.
  bool is_addressable() const;

  // The rest is for a frame that is addressable. A Channel points at each value's first byte.

  ImageView view() const;
  std::size_t bytes_of_copy() const;
  /// Enqueues a copy, and gives a view of it.
  ImageView copy_to(const Buffer& buffer, Queue& queue) const;

 private:
  struct Planes {
    std::array<std::size_t, 4> sizes{};
    /// In a copy. The last is where that ends.
    std::array<std::size_t, 5> starts{};
  };

  Planes planes() const;

  const AVFrame& frame_;
  std::array<std::uint8_t*, 4> data_;
  AVPixelFormat format_;
};

}  // namespace zerohop
