#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/pixels/resample.hpp"
#include "zerohop/pixels.hpp"

namespace zerohop {

/// The source pixel, along one axis, that lies under a resized pixel's centre.
ZEROHOP_SHARED int under_centre(std::int64_t resized_index, std::int64_t resized_extent,
                                std::int64_t source_extent) {
  return static_cast<int>((2 * resized_index + 1) * source_extent / (2 * resized_extent));
}

/// The source pixels, along one axis, that one resized pixel covers. Lengths are counted in units
/// that make both kinds of pixel whole, so no edge is rounded.
struct Footprint {
  std::int64_t from;
  std::int64_t to;
  std::int64_t source_pixel;

  ZEROHOP_SHARED Footprint(std::int64_t resized_index, int resized_extent, int source_extent)
      : from(resized_index * source_extent),
        to(from + source_extent),
        source_pixel(resized_extent) {}

  ZEROHOP_SHARED int first() const { return static_cast<int>(from / source_pixel); }
  ZEROHOP_SHARED int end() const { return static_cast<int>(divide_up(to, source_pixel)); }

  /// The weights sum to 1.
  ZEROHOP_SHARED float weight(int index) const {
    const std::int64_t start = index * source_pixel;
    const std::int64_t overlap = std::min(start + source_pixel, to) - std::max(start, from);
    return static_cast<float>(overlap) / static_cast<float>(to - from);
  }
};

ZEROHOP_SHARED Pixel area_mean(const SourceImage& source, Size size, int x, int y) {
  const Footprint across(x, size.width, source.view.size.width);
  const Footprint down(y, size.height, source.view.size.height);
  const auto add = [](Pixel& sum, float weight, const Pixel& pixel) {
    for (int channel = 0; channel < 3; ++channel) {
      sum[channel] += weight * pixel[channel];
    }
  };
  // Row by row, because one float would lose the late terms of a large area.
  Pixel mean{};
  for (int row = down.first(), end_row = down.end(); row < end_row; ++row) {
    Pixel row_mean{};
    for (int column = across.first(), end_column = across.end(); column < end_column; ++column) {
      add(row_mean, across.weight(column), source.at(column, row));
    }
    add(mean, down.weight(row), row_mean);
  }
  return mean;
}

/// Pixel (x, y) of `source` resized to `size`, in the source's own channels.
ZEROHOP_SHARED Pixel interpolate(const SourceImage& source, Size size, int x, int y,
                                 Interpolation interpolation) {
  const Size from = source.view.size;
  if (size.width == from.width && size.height == from.height) {
    return source.at(x, y);
  }
  if (interpolation == Interpolation::Nearest) {
    return source.at(under_centre(x, size.width, from.width),
                     under_centre(y, size.height, from.height));
  }
  return interpolation == Interpolation::Area ? area_mean(source, size, x, y)
                                              : resample(source, size, x, y, Filter::Bilinear);
}

}  // namespace zerohop
