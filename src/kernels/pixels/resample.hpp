#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/pixels/color.hpp"

namespace zerohop {

enum class Filter {
  /// Two taps whatever the scale, as OpenCV's INTER_LINEAR.
  Bilinear,
  /// A triangle that widens as the image shrinks, as Pillow's BILINEAR.
  Antialiased,
  /// A cubic that widens likewise, as Pillow's BICUBIC.
  Bicubic,
};

/// The source pixels, along one axis, that one resized pixel is made of.
struct Taps {
  int first;
  int end;
  float centre;
  float inverse_spread;
  bool is_cubic;

  ZEROHOP_SHARED Taps(int resized_index, int resized_extent, int source_extent, Filter filter)
      : is_cubic(filter == Filter::Bicubic) {
    const float scale = static_cast<float>(source_extent) / static_cast<float>(resized_extent);
    const float spread = filter == Filter::Bilinear ? 1.0F : std::max(scale, 1.0F);
    const float radius = is_cubic ? 2 * spread : spread;
    centre = (static_cast<float>(resized_index) + 0.5F) * scale;
    inverse_spread = 1 / spread;
    first = std::max(static_cast<int>(std::floor(centre - radius + 0.5F)), 0);
    end = std::min(static_cast<int>(std::floor(centre + radius + 0.5F)), source_extent);
  }

  /// Not normalised.
  ZEROHOP_SHARED float weight(int index) const {
    const float distance = std::abs(static_cast<float>(index) + 0.5F - centre) * inverse_spread;
    if (!is_cubic) {
      return std::max(1 - distance, 0.0F);
    }
    // Keys' kernel, with a slope of -1/2 at a distance of 1.
    if (distance < 1) {
      return (1.5F * distance - 2.5F) * distance * distance + 1;
    }
    return distance < 2 ? -0.5F * (distance - 1) * (distance - 2) * (distance - 2) : 0;
  }
};

/// In the source's own channels.
ZEROHOP_SHARED Pixel resample(const SourceImage& source, const Taps& across, const Taps& down,
                              Filter filter) {
  Pixel sum{};
  float total = 0;
  const auto add = [&](int column, int row, float weight) {
    const Pixel tap = source.at(column, row);
    for (int channel = 0; channel < 3; ++channel) {
      sum[channel] += weight * tap[channel];
    }
    total += weight;
  };

  if (filter == Filter::Bilinear) {
    // A fixed count lets all the loads start at once. At an edge the one tap is taken twice.
    for (int corner = 0; corner < 4; ++corner) {
      const int column = std::min(across.first + corner % 2, across.end - 1);
      const int row = std::min(down.first + corner / 2, down.end - 1);
      add(column, row, across.weight(column) * down.weight(row));
    }
  } else {
    for (int row = down.first; row < down.end; ++row) {
      for (int column = across.first; column < across.end; ++column) {
        add(column, row, across.weight(column) * down.weight(row));
      }
    }
  }
  const float normaliser = 1 / total;
  return {sum[0] * normaliser, sum[1] * normaliser, sum[2] * normaliser};
}

/// Pixel (x, y) of `source` resized to `size`.
ZEROHOP_SHARED Pixel resample(const SourceImage& source, Size size, int x, int y, Filter filter) {
  return resample(source, Taps(x, size.width, source.view.size.width, filter),
                  Taps(y, size.height, source.view.size.height, filter), filter);
}

}  // namespace zerohop
