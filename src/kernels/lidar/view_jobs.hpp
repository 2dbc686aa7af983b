#pragma once

#include "core/box_math.hpp"
#include "kernels/lidar/cells.hpp"
#include "kernels/map/atomics.hpp"
#include "kernels/pixels/color.hpp"

// A sweep as a picture from above.

namespace zerohop::lidar {

inline constexpr int kHeights = 256;

/// Keeps the height of each column's highest point, from 1 to kHeights.
struct RaiseColumns {
  Grid grid;
  Cloud cloud;
  Cells cells;
  int* heights = nullptr;

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t point) const {
    const std::uint32_t key = cells.key_of(cloud[point], cloud.features);
    if (key < cells.outside()) {
      const float share = (cloud[point][2] - cells.low[2]) / (cells.side[2] * cells.counts[2]);
      raise_to(heights[key % cells.columns()],
               1 + within(static_cast<int>(share * kHeights), 0, kHeights - 1));
    }
  }
};

/// Black where there is no point, and else from blue through green to red.
struct PaintColumns {
  /// A cell is a pixel: the rows go against x, and the columns against y.
  Grid grid;
  const int* heights = nullptr;
  /// R, G and B.
  std::uint8_t* pixels = nullptr;

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    const int height = heights[(grid.columns - 1 - column) * grid.rows + grid.rows - 1 - row];
    const float share = static_cast<float>(height - 1) / (kHeights - 1);
    for (int channel = 0; channel < 3; ++channel) {
      const float peak = 1 - 0.5F * channel;
      const float level = 255 * within(2 - 4 * std::fabs(share - peak), 0.2F, 1.0F);
      pixels[(row * grid.columns + column) * 3 + channel] = height > 0 ? to_level(level) : 0;
    }
  }
};

}  // namespace zerohop::lidar
