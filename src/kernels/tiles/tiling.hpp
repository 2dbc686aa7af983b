#pragma once

#include "core/box_math.hpp"

namespace zerohop {

/// The views that a frame is searched in: first the whole, for objects that are larger than a tile,
/// and then square tiles in rows, spread evenly. One that fits in a tile has the first alone.
struct Tiling {
  /// In the frame's pixels.
  Box bounds;
  float side = 0;
  int columns = 0;
  int rows = 0;

  /// Neighbours share at least `overlap` of a side.
  static Tiling of(const Box& bounds, int side, float overlap) {
    const auto length = static_cast<float>(side);
    const auto count = [&](float extent) {
      return 1 +
             static_cast<int>(std::ceil(greater(extent - length, 0.0F) / (length * (1 - overlap))));
    };
    const int columns = count(bounds.width());
    const int rows = count(bounds.height());
    return columns * rows == 1 ? Tiling{bounds} : Tiling{bounds, length, columns, rows};
  }

  ZEROHOP_SHARED int views() const { return 1 + columns * rows; }

  ZEROHOP_SHARED Box view(int index) const {
    if (index == 0) {
      return bounds;
    }
    const float left = start((index - 1) % columns, columns, bounds.x1, bounds.x2);
    const float top = start((index - 1) / columns, rows, bounds.y1, bounds.y2);
    const bool ends_row = (index - 1) % columns == columns - 1;
    const bool ends_column = (index - 1) / columns == rows - 1;
    return {left, top, ends_row ? bounds.x2 : left + side, ends_column ? bounds.y2 : top + side};
  }

  /// Whether a box that was found in a view reaches an edge of it that lies inside the frame.
  ZEROHOP_SHARED bool is_cut(const Box& box, int index) const {
    const Box tile = view(index);
    const float near = greater(side / 100, 2.0F);
    return (tile.x1 > bounds.x1 && box.x1 < tile.x1 + near) ||
           (tile.y1 > bounds.y1 && box.y1 < tile.y1 + near) ||
           (tile.x2 < bounds.x2 && box.x2 > tile.x2 - near) ||
           (tile.y2 < bounds.y2 && box.y2 > tile.y2 - near);
  }

 private:
  /// Even, since subsampled colour can be cut only there.
  ZEROHOP_SHARED float start(int place, int count, float from, float to) const {
    const float share = place == 0 ? 0 : static_cast<float>(place) / static_cast<float>(count - 1);
    return from + 2 * std::floor(share * (to - from - side) / 2);
  }
};

}  // namespace zerohop
