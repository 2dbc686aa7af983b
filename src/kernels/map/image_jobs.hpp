#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/map/elements.hpp"
#include "kernels/map/mapper.hpp"
#include "kernels/pixels/interpolate.hpp"
#include "kernels/pixels/placement.hpp"

namespace zerohop {

/// Fills an image from one of any other size, layout and colours.
struct RenderJob {
  /// A cell is 2x2 pixels of the target, which may share their colour.
  Grid grid;
  /// Its transform gives the target's colours.
  SourceImage source;
  /// Each channel has a value for every pixel, or for every cell.
  ImageView target;
  Placement placement;
  Interpolation interpolation = Interpolation::Bilinear;
  /// What lies around the placement, in the source's channels.
  Pixel border{};

  /// For a target of the source's size.
  static RenderJob converting(const ImageView& source, const ImageView& target);
  /// `padding` is a grey level.
  static RenderJob resizing(const ImageView& source, const ImageView& target,
                            const Placement& placement, Interpolation interpolation, int padding);

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    const int left = 2 * static_cast<int>(column);
    const int top = 2 * static_cast<int>(row);
    Pixel mean{};
    for (int corner = 0; corner < 4; ++corner) {
      // A cell that an odd edge cuts takes that edge twice.
      const int x = std::min(left + corner % 2, target.size.width - 1);
      const int y = std::min(top + corner / 2, target.size.height - 1);
      const Pixel pixel = placed_at(x, y);
      store(pixel, x, y, /*shift=*/0);
      for (int channel = 0; channel < 3; ++channel) {
        mean[channel] += pixel[channel] / 4;
      }
    }
    store(mean, left, top, /*shift=*/1);
  }

 private:
  ZEROHOP_SHARED Pixel placed_at(int x, int y) const {
    if (!placement.covers(x, y)) {
      return border;
    }
    return interpolate(source, placement.size, x - placement.left, y - placement.top,
                       interpolation);
  }

  /// Writes the channels that have this shift.
  ZEROHOP_SHARED void store(const Pixel& pixel, int x, int y, int shift) const {
    const int channels = target.color.model == ColorModel::Gray ? 1 : 3;
    for (int index = 0; index < channels; ++index) {
      if (target.channels[index].x_shift == shift) {
        target.channels[index].at(x, y) = to_level(source.transform.channel(index, pixel));
      }
    }
  }
};

/// How an image becomes a tensor.
struct Normalization {
  /// Rgb, Bgr or Gray.
  PixelFormat channels = PixelFormat::Rgb;
  bool channels_last = false;
  /// Channel c of the tensor is (level * scale - mean[c]) / deviation[c].
  float scale = 1;
  Pixel mean{};
  Pixel deviation{1, 1, 1};

  constexpr int channel_count() const { return channels == PixelFormat::Gray ? 1 : 3; }
  Shape shape_for(Size image) const;
};

struct NormalizeJob {
  /// A cell is a pixel.
  Grid grid;
  /// Its transform gives the tensor's channels in order.
  SourceImage source;
  DenseElements to;
  Normalization how;

  /// `to` is dense, and has the shape that `how` gives.
  static NormalizeJob of(const ImageView& image, const Tensor& to, const Normalization& how);

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    const Pixel pixel = source.at(static_cast<int>(column), static_cast<int>(row));
    const std::int64_t cell = row * grid.columns + column;
    const int channels = how.channel_count();
    for (int channel = 0; channel < channels; ++channel) {
      const auto level = static_cast<float>(to_level(source.transform.channel(channel, pixel)));
      const float value = (level * how.scale - how.mean[channel]) / how.deviation[channel];
      to.set(how.channels_last ? cell * channels + channel : channel * grid.cells() + cell,
             is_floating(to.type) ? value : std::rint(value));
    }
  }
};

}  // namespace zerohop
