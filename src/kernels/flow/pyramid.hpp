#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "kernels/map/mapper.hpp"
#include "zerohop/image.hpp"

// Grey images with a mirrored margin, so that no window that is read from one needs a bounds check.

namespace zerohop::flow {

inline constexpr int kMargin = 32;
inline constexpr int kMostLevels = 8;

/// The place within `length` that mirrors `at`, without repeating the edge.
ZEROHOP_SHARED int mirrored(int at, int length) {
  if (at >= 0 && at < length) {
    return at;
  }
  const int period = length > 1 ? 2 * (length - 1) : 1;
  const int folded = (at < 0 ? -at : at) % period;
  return folded < length ? folded : period - folded;
}

struct Plane {
  std::uint8_t* origin = nullptr;
  int stride = 0;
  Size size;

  /// Each row has some bytes to spare, which vector loads reach and never use.
  static constexpr int stride_for(Size size) { return round_up(size.width + 3 * kMargin, 64); }

  static constexpr std::size_t bytes_for(Size size) {
    return static_cast<std::size_t>(stride_for(size)) * (size.height + 2 * kMargin);
  }

  static Plane in(std::uint8_t* memory, Size size) {
    return {memory + kMargin * stride_for(size) + kMargin, stride_for(size), size};
  }

  ZEROHOP_SHARED std::uint8_t* at(int x, int y) const {
    return origin + static_cast<std::ptrdiff_t>(y) * stride + x;
  }

  /// A cell for each pixel, those of the margin too.
  constexpr Grid grid() const { return {size.height + 2 * kMargin, size.width + 2 * kMargin}; }
};

struct Pyramid {
  std::array<Plane, kMostLevels> levels;
  int count = 0;
  std::size_t bytes = 0;

  Pyramid() = default;

  /// No level but the first is as small as `window`. With null memory only `bytes` is of use.
  Pyramid(std::uint8_t* memory, Size size, int most_levels, int window) {
    do {
      levels[count++] = memory != nullptr ? Plane::in(memory + bytes, size) : Plane();
      bytes += Plane::bytes_for(size);
      size = {divide_up(size.width, 2), divide_up(size.height, 2)};
    } while (count < most_levels && size.width > window && size.height > window);
  }
};

/// Takes video's luma as it is, and weighs R, G and B as BT.601 does.
struct MakeGrey {
  Grid grid;
  ImageView from;
  Plane to;

  ZEROHOP_SHARED std::uint8_t level_at(int x, int y) const {
    if (from.color.model != ColorModel::Rgb) {
      return from.channels[0].at(x, y);
    }
    return (9798 * from.channels[0].at(x, y) + 19235 * from.channels[1].at(x, y) +
            3735 * from.channels[2].at(x, y) + (1 << 14)) >>
           15;
  }

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    const int x = static_cast<int>(column) - kMargin;
    const int y = static_cast<int>(row) - kMargin;
    *to.at(x, y) = level_at(mirrored(x, to.size.width), mirrored(y, to.size.height));
  }
};

/// Keeps every other pixel of a 5x5 binomial blur.
struct Halve {
  Grid grid;
  Plane from;
  Plane to;

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    const int x = static_cast<int>(column) - kMargin;
    const int y = static_cast<int>(row) - kMargin;
    const std::uint8_t* const centre =
        from.at(2 * mirrored(x, to.size.width), 2 * mirrored(y, to.size.height));
    const auto across = [&](int down) {
      const std::uint8_t* const line = centre + down * from.stride;
      return line[-2] + line[2] + 4 * (line[-1] + line[1]) + 6 * line[0];
    };
    *to.at(x, y) =
        (across(-2) + across(2) + 4 * (across(-1) + across(1)) + 6 * across(0) + 128) >> 8;
  }
};

/// From a plane's pixels, whose middles are whole numbers, to the source's.
struct ToSource {
  Point corner;
  Point scale;

  static ToSource of(const Box& region, Size plane) {
    return {{region.x1, region.y1}, {region.width() / plane.width, region.height() / plane.height}};
  }

  ZEROHOP_SHARED Point operator()(Point at) const {
    return {corner.x + (at.x + 0.5F) * scale.x, corner.y + (at.y + 0.5F) * scale.y};
  }
};

}  // namespace zerohop::flow
