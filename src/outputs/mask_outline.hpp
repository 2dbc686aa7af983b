#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/detail_list.hpp"

namespace zerohop {

/// Makes polygons of masks. It uses the heap only for a mask that is larger than any before.
class MaskOutliner {
 public:
  /// The corners of the outer edge of the mask's largest part, along its pixels' sides. They last
  /// until the next call, and there are none for an empty mask.
  std::span<const Point> outline(const Detail& mask, Size frame);

 private:
  enum class Cell : std::uint8_t { Outside, Inside, Passed };

  Cell& at(int x, int y) { return cells_[static_cast<std::size_t>(y) * width_ + x]; }
  /// Follows an edge from the top left corner of a cell, into `path_`. Gives twice the area that it
  /// goes round, which is negative for a hole.
  std::int64_t follow(int start_x, int start_y);

  /// The mask's reach, with a margin of one cell.
  std::vector<Cell> cells_;
  int width_ = 0;
  std::vector<Point> path_;
  std::vector<Point> best_;
};

}  // namespace zerohop
