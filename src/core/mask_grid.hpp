#pragma once

#include <cmath>
#include <cstdint>

#include "core/box_math.hpp"
#include "core/detail_list.hpp"

// A mask is kept at the network's resolution, and is enlarged only where it is read.

namespace zerohop {

/// The two cells that a pixel lies between, along one axis.
struct CellPair {
  int first = 0;
  int second = 0;
  /// The second's.
  float share = 0;
};

struct MaskAxis {
  /// The centre of pixel p lies at `p * scale + offset` cells from that of the first cell.
  float scale = 1;
  float offset = 0;
  int cells = 0;

  ZEROHOP_SHARED float position(int pixel) const {
    return static_cast<float>(pixel) * scale + offset;
  }

  ZEROHOP_SHARED CellPair pair(int pixel, bool is_nearest) const {
    const float place = within(position(pixel), 0.0F, static_cast<float>(cells - 1));
    const int first = static_cast<int>(is_nearest ? place + 0.5F : place);
    return is_nearest
               ? CellPair{first, first}
               : CellPair{first, lesser(first + 1, cells - 1), place - static_cast<float>(first)};
  }
};

/// The values of a Detail::Kind::Mask. The detail's reach is in whole pixels, and cuts the mask.
struct MaskGrid {
  /// A cell holds a logit in these parts, which is finer than any edge that it can make.
  static constexpr float kLogitSteps = 8;
  static constexpr int kLogits = -1;

  MaskAxis across;
  MaskAxis down;
  /// The distance to its cells, which are bytes in rows.
  int cells_at = 0;
  /// In a map of classes, the one that is inside. Else the cells are logits.
  int inside = kLogits;

  ZEROHOP_SHARED CellPair columns_at(int x) const { return across.pair(x, inside != kLogits); }
  ZEROHOP_SHARED CellPair rows_at(int y) const { return down.pair(y, inside != kLogits); }

  /// These two are positive inside.
  ZEROHOP_SHARED int cell(int column, int row) const {
    const std::int8_t value =
        reinterpret_cast<const std::int8_t*>(this)[cells_at + row * across.cells + column];
    if (inside == kLogits) {
      return value;
    }
    return static_cast<std::uint8_t>(value) == inside ? 1 : -1;
  }

  ZEROHOP_SHARED float level(const CellPair& columns, int row) const {
    return blend(static_cast<float>(cell(columns.first, row)),
                 static_cast<float>(cell(columns.second, row)), columns.share);
  }

  ZEROHOP_SHARED bool is_inside(int x, int y) const {
    const CellPair columns = columns_at(x);
    const CellPair rows = rows_at(y);
    return blend(level(columns, rows.first), level(columns, rows.second), rows.share) > 0;
  }

  /// Between two values of one sign it keeps that sign, whatever the rounding.
  ZEROHOP_SHARED static float blend(float first, float second, float share) {
    return first * (1 - share) + second * share;
  }
};

/// The pixels whose corners lie in `box`.
ZEROHOP_SHARED Box whole_pixels(const Box& box) {
  return {std::ceil(box.x1), std::ceil(box.y1), std::ceil(box.x2), std::ceil(box.y2)};
}

ZEROHOP_SHARED bool mask_contains(const Detail& mask, int x, int y) {
  const Point pixel{static_cast<float>(x), static_cast<float>(y)};
  return pixel.x >= mask.reach.x1 && pixel.x < mask.reach.x2 && pixel.y >= mask.reach.y1 &&
         pixel.y < mask.reach.y2 && mask.values<MaskGrid>()->is_inside(x, y);
}

enum class MaskSide { Inside, Outside, Unknown };

/// Where a few pixels lie, from the first in `pixels` to the last, if the cells around them agree.
ZEROHOP_SHARED MaskSide side_of(const Detail& mask, const Box& pixels) {
  if (pixels.x1 < mask.reach.x1 || pixels.y1 < mask.reach.y1 || pixels.x2 >= mask.reach.x2 ||
      pixels.y2 >= mask.reach.y2) {
    return MaskSide::Unknown;
  }
  const MaskGrid& grid = *mask.values<MaskGrid>();
  const int left = grid.columns_at(static_cast<int>(pixels.x1)).first;
  const int right = grid.columns_at(static_cast<int>(pixels.x2)).second;
  const int top = grid.rows_at(static_cast<int>(pixels.y1)).first;
  const int bottom = grid.rows_at(static_cast<int>(pixels.y2)).second;
  const bool is_inside = grid.cell(left, top) > 0;
  for (int row = top; row <= bottom; ++row) {
    for (int column = left; column <= right; ++column) {
      if ((grid.cell(column, row) > 0) != is_inside) {
        return MaskSide::Unknown;
      }
    }
  }
  return is_inside ? MaskSide::Inside : MaskSide::Outside;
}

}  // namespace zerohop
