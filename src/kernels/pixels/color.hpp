#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "zerohop/image.hpp"

namespace zerohop {

/// Three channel values on the scale of 0 to 255.
using Pixel = std::array<float, 3>;

/// An affine map from one image's channels to another's.
struct ColorTransform {
  std::array<std::array<float, 4>, 3> rows;

  static ColorTransform between(Color from, Color to);

  ZEROHOP_SHARED float channel(int index, const Pixel& pixel) const {
    const std::array<float, 4>& row = rows[index];
    return row[0] * pixel[0] + row[1] * pixel[1] + row[2] * pixel[2] + row[3];
  }
};

/// For values that are not negative, or are clamped afterwards. Unlike lround, it vectorises.
ZEROHOP_SHARED int nearest(float value) {
  return static_cast<int>(value + 0.5F);  // NOLINT(bugprone-incorrect-roundings)
}

/// Rounds to the nearest of 0 to 255.
ZEROHOP_SHARED int to_level(float value) {
  const int level = nearest(value);
  return level < 0 ? 0 : (level > 255 ? 255 : level);
}

/// An image as kernels read it: always three channels, and the way to the colours wanted.
struct SourceImage {
  ImageView view;
  ColorTransform transform;

  static SourceImage of(const ImageView& view, Color wanted);

  ZEROHOP_SHARED Pixel at(int x, int y) const {
    return {static_cast<float>(view.channels[0].at(x, y)),
            static_cast<float>(view.channels[1].at(x, y)),
            static_cast<float>(view.channels[2].at(x, y))};
  }
};

}  // namespace zerohop
