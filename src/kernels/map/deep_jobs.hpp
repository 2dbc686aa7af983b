#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/map/mapper.hpp"
#include "kernels/pixels/color.hpp"
#include "kernels/pixels/tone_map.hpp"

// Jobs that bring a decoder's deep or HDR pixels to the 8 bits that all else works in.

namespace zerohop {

/// A channel of bytes, or of 16-bit words with the low byte first.
struct DeepChannel {
  /// Points at each value's first byte.
  Channel values;
  bool has_words = false;
  /// These take a value to the 8-bit level that means the same.
  float gain = 1;
  float offset = 0;

  ZEROHOP_SHARED float level(int x, int y) const {
    const std::uint8_t* const bytes = &values.at(x, y);
    const int value = has_words ? bytes[0] | (bytes[1] << 8) : bytes[0];
    return static_cast<float>(value) * gain + offset;
  }
};

/// Rounds one channel to 8 bits.
struct NarrowJob {
  /// A cell is a value.
  Grid grid;
  DeepChannel from;
  /// Tightly packed.
  std::uint8_t* to = nullptr;

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    const int x = static_cast<int>(column) << from.values.x_shift;
    const int y = static_cast<int>(row) << from.values.y_shift;
    to[row * grid.columns + column] = to_level(from.level(x, y));
  }
};

struct ToneMapJob {
  /// A cell is a pixel.
  Grid grid;
  std::array<DeepChannel, 3> from;
  ColorTransform to_rgb;
  ToneMap tones;
  /// Tightly packed.
  std::uint8_t* rgb = nullptr;

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    const auto x = static_cast<int>(column);
    const auto y = static_cast<int>(row);
    const Pixel stored{from[0].level(x, y), from[1].level(x, y), from[2].level(x, y)};
    const Pixel shown =
        tones({to_rgb.channel(0, stored), to_rgb.channel(1, stored), to_rgb.channel(2, stored)});
    for (int channel = 0; channel < 3; ++channel) {
      rgb[3 * (row * grid.columns + column) + channel] = to_level(shown[channel]);
    }
  }
};

}  // namespace zerohop
