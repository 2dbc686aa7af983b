#pragma once

#include <cstdint>
#include <string>

#include "core/mask_grid.hpp"

namespace zerohop {

/// The first row after `y`, up to `bottom`, that lies between other cells than `y` does.
int end_of_band(const MaskGrid& grid, int y, int bottom);

/// Calls `visit(x, top, bottom)` for stretches of the mask's columns, down each and from the left.
/// Only where an edge lies between two rows of cells does it look at single pixels.
template <class Visit>
void for_each_stretch(const Detail& mask, Size frame, const Visit& visit) {
  const MaskGrid& grid = *mask.values<MaskGrid>();
  const Box reach = intersection(mask.reach, whole(frame));
  const int bottom = static_cast<int>(reach.y2);
  for (int x = static_cast<int>(reach.x1); x < static_cast<int>(reach.x2); ++x) {
    const CellPair columns = grid.columns_at(x);
    for (int y = static_cast<int>(reach.y1); y < bottom;) {
      const CellPair rows = grid.rows_at(y);
      const float above = grid.level(columns, rows.first);
      const float below = grid.level(columns, rows.second);
      const int end = end_of_band(grid, y, bottom);
      if (above > 0 && below > 0) {
        visit(x, y, end);
      } else if (above > 0 || below > 0) {
        for (; y < end; ++y) {
          if (MaskGrid::blend(above, below, grid.rows_at(y).share) > 0) {
            visit(x, y, y + 1);
          }
        }
      }
      y = end;
    }
  }
}

/// Appends COCO's compressed run lengths, and gives the mask's area.
std::int64_t append_run_lengths(std::string& out, const Detail& mask, Size frame);

}  // namespace zerohop
