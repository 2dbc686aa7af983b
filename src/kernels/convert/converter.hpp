#pragma once

#include <algorithm>
#include <span>

#include "kernels/pixels/placement.hpp"
#include "kernels/pixels/resample.hpp"

namespace zerohop {

struct ConvertJob {
  /// Its transform gives the target's colours.
  SourceImage source;
  /// Planar 4:2:0 whose memory covers whole 2x2 blocks.
  ImageView target;
  Placement placement;
  /// Black, in the source's channels.
  Pixel border;

  /// A target that is the source's size, or that size made even, gets its pixels one for one. Any
  /// other gets the source resized to fit, between black bars.
  static ConvertJob of(const ImageView& source, const ImageView& target);

  ZEROHOP_SHARED bool resizes() const { return placement.size != source.view.size; }
  ZEROHOP_SHARED bool has_bars() const {
    return target.size.width > placement.size.width + 1 ||
           target.size.height > placement.size.height + 1;
  }
};

/// Converts images of any layout and colours to planar 4:2:0, for drawing and for encoders.
class Converter {
 public:
  struct Config {};

  virtual ~Converter() = default;
  virtual void enqueue(std::span<const ConvertJob> jobs) = 0;
};

/// The levels of a 2x2 block of a 4:2:0 image.
struct Block {
  std::array<std::uint8_t, 4> luma;
  std::uint8_t blue;
  std::uint8_t red;

  /// (x, y) is the block's top left pixel.
  ZEROHOP_SHARED void store(const ImageView& image, int x, int y) const {
    for (int corner = 0; corner < 4; ++corner) {
      image.channels[0].at(x + corner % 2, y + corner / 2) = luma[corner];
    }
    image.channels[1].at(x, y) = blue;
    image.channels[2].at(x, y) = red;
  }
};

ZEROHOP_SHARED Block convert_block(const ColorTransform& transform,
                                   const std::array<Pixel, 4>& pixels) {
  Block block{};
  Pixel mean{};
  for (int corner = 0; corner < 4; ++corner) {
    block.luma[corner] = to_level(transform.channel(0, pixels[corner]));
    for (int channel = 0; channel < 3; ++channel) {
      mean[channel] += pixels[corner][channel] / 4;
    }
  }
  block.blue = to_level(transform.channel(1, mean));
  block.red = to_level(transform.channel(2, mean));
  return block;
}

/// Pixel (x, y) of the target, in the source's channels.
ZEROHOP_SHARED Pixel placed_pixel(const ConvertJob& job, int x, int y) {
  const Placement& placed = job.placement;
  if (job.has_bars() && !placed.covers(x, y)) {
    return job.border;
  }
  // An odd size is made even by repeating its edge.
  x = std::min(x - placed.left, placed.size.width - 1);
  y = std::min(y - placed.top, placed.size.height - 1);
  return job.resizes() ? resample(job.source, placed.size, x, y, Filter::Antialiased)
                       : job.source.at(x, y);
}

ZEROHOP_SHARED void convert_block_at(const ConvertJob& job, int x, int y) {
  const std::array pixels{placed_pixel(job, x, y), placed_pixel(job, x + 1, y),
                          placed_pixel(job, x, y + 1), placed_pixel(job, x + 1, y + 1)};
  convert_block(job.source.transform, pixels).store(job.target, x, y);
}

}  // namespace zerohop
