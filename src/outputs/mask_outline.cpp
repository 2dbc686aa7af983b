#include "outputs/mask_outline.hpp"

#include <utility>

#include "core/mask_runs.hpp"

namespace zerohop {

std::span<const Point> MaskOutliner::outline(const Detail& mask, Size frame) {
  const Box reach = intersection(mask.reach, whole(frame));
  const int left = static_cast<int>(reach.x1) - 1;
  const int top = static_cast<int>(reach.y1) - 1;
  width_ = greater(static_cast<int>(reach.width()), 0) + 2;
  const int height = greater(static_cast<int>(reach.height()), 0) + 2;
  cells_.assign(static_cast<std::size_t>(width_) * height, Cell::Outside);
  for_each_stretch(mask, frame, [&](int x, int from, int to) {
    for (int y = from; y < to; ++y) {
      at(x - left, y - top) = Cell::Inside;
    }
  });

  best_.clear();
  std::int64_t largest = 0;
  for (int y = 1; y < height; ++y) {
    for (int x = 1; x < width_; ++x) {
      if (at(x, y) == Cell::Inside && at(x, y - 1) == Cell::Outside) {
        if (const std::int64_t area = follow(x, y); area > largest) {
          largest = area;
          best_.swap(path_);
        }
      }
    }
  }
  for (Point& corner : best_) {
    corner = {corner.x + static_cast<float>(left), corner.y + static_cast<float>(top)};
  }
  return best_;
}

// It keeps the inside on its right, and marks each cell whose top side it passes along.
std::int64_t MaskOutliner::follow(int start_x, int start_y) {
  path_.clear();
  std::int64_t area = 0;
  int x = start_x;
  int y = start_y;
  int dx = 1;
  int dy = 0;
  do {
    if (dx == 1) {
      at(x, y) = Cell::Passed;
    }
    area += std::int64_t{x} * dy - std::int64_t{y} * dx;
    x += dx;
    y += dy;
    const auto is_inside_ahead = [&](int side) {
      return at(x + (dx - side * dy - 1) / 2, y + (dy + side * dx - 1) / 2) != Cell::Outside;
    };
    // A cell that only touches a corner is of the same part.
    const int turn = is_inside_ahead(-1) ? -1 : static_cast<int>(!is_inside_ahead(1));
    if (turn != 0) {
      path_.push_back({static_cast<float>(x), static_cast<float>(y)});
      dy = turn * std::exchange(dx, -turn * dy);
    }
  } while (x != start_x || y != start_y || dx != 1);
  return area;
}

}  // namespace zerohop
