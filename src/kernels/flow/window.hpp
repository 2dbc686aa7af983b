#pragma once

#include <cmath>

#include "core/box_math.hpp"
#include "kernels/flow/pyramid.hpp"

// The square of pixels around a point. All its arithmetic is on integers, in 32nds of a grey level,
// so that sums do not depend on their order, and every form of it gives the same bits.

namespace zerohop::flow {

/// A window and the pixel on each side of it fit these columns: a warp, or 512 bits.
inline constexpr int kColumns = 32;
inline constexpr int kWidestWindow = kColumns - 3;
inline constexpr int kStepsOfALevel = 32;

/// Scharr's weights, 3 and 10 in 32, as fractions of 15 bits.
inline constexpr int kSideWeight = 3 << 10;
inline constexpr int kMiddleWeight = 10 << 10;

/// Rounds as x86's and Arm's fixed-point products do.
ZEROHOP_SHARED int scaled(int value, int fraction) {
  return (value * fraction + (1 << 14)) >> 15;
}

/// Where a square starts, between pixels.
struct Tap {
  const std::uint8_t* pixel = nullptr;
  int stride = 0;
  /// Fractions of 15 bits.
  int right = 0;
  int down = 0;

  ZEROHOP_SHARED static Tap around(const Plane& plane, Point centre, int radius) {
    constexpr int kOne = 1 << 15;
    const float x = std::floor(centre.x);
    const float y = std::floor(centre.y);
    return {plane.at(static_cast<int>(x) - radius, static_cast<int>(y) - radius), plane.stride,
            lesser(static_cast<int>((centre.x - x) * kOne), kOne - 1),
            lesser(static_cast<int>((centre.y - y) * kOne), kOne - 1)};
  }

  /// Calls `take(row, value)` down one column.
  template <class Take>
  ZEROHOP_SHARED void read(int column, int rows, const Take& take) const {
    const auto across = [&](int row) {
      const std::uint8_t* const left = pixel + row * stride + column;
      return left[0] * 128 + scaled((left[1] - left[0]) * 128, right);
    };
    int upper = across(0);
    for (int row = 0; row < rows; ++row) {
      const int lower = across(row + 1);
      take(row, (upper + scaled(lower - upper, down) + 2) >> 2);
      upper = lower;
    }
  }
};

using Sums = std::array<std::int64_t, 3>;

/// What a window keeps of the frame before.
struct Patch {
  /// Two more than are used, for loads that start a column or two in.
  using Row = std::array<std::int16_t, kColumns + 2>;

  /// With a pixel on each side.
  std::array<Row, kWidestWindow + 2> levels;
  std::array<Row, kWidestWindow> slopes_x;
  std::array<Row, kWidestWindow> slopes_y;
};

/// The columns of a window, one after the other. On a GPU a warp takes them side by side.
struct ColumnsInTurn {
  /// Adds up what `work(column)` gives. What it writes can be read by any column afterwards.
  template <class Work>
  Sums sum(int count, const Work& work) const {
    Sums total{};
    for (int column = 0; column < count; ++column) {
      const Sums own = work(column);
      total = {total[0] + own[0], total[1] + own[1], total[2] + own[2]};
    }
    return total;
  }
};

template <class Columns>
struct Window {
  Columns columns;
  Patch& patch;
  int side = 0;

  /// `tap` starts a pixel before the window. Gives the sums of the slopes' products: xx, xy and yy.
  ZEROHOP_SHARED Sums learn(const Tap& tap) const {
    columns.sum(side + 2, [&](int column) {
      tap.read(column, side + 2, [&](int row, int value) { patch.levels[row][column] = value; });
      return Sums{};
    });
    return columns.sum(side, [&](int column) {
      std::array<int, 3> own{};
      for (int row = 0; row < side; ++row) {
        const auto level = [&](int down, int right) -> int {
          return patch.levels[row + down][column + right];
        };
        const int x = scaled(level(0, 2) - level(0, 0) + level(2, 2) - level(2, 0), kSideWeight) +
                      scaled(level(1, 2) - level(1, 0), kMiddleWeight);
        const int y = scaled(level(2, 0) - level(0, 0) + level(2, 2) - level(0, 2), kSideWeight) +
                      scaled(level(2, 1) - level(0, 1), kMiddleWeight);
        patch.slopes_x[row][column] = x;
        patch.slopes_y[row][column] = y;
        own = {own[0] + x * x, own[1] + x * y, own[2] + y * y};
      }
      return Sums{own[0], own[1], own[2]};
    });
  }

  /// The sums of the differences from what was learnt: times each slope, and without their signs.
  ZEROHOP_SHARED Sums compare(const Tap& tap) const {
    return columns.sum(side, [&](int column) {
      std::array<int, 3> own{};
      tap.read(column, side, [&](int row, int value) {
        const int change = value - patch.levels[row + 1][column + 1];
        own = {own[0] + change * patch.slopes_x[row][column],
               own[1] + change * patch.slopes_y[row][column], own[2] + greater(change, -change)};
      });
      return Sums{own[0], own[1], own[2]};
    });
  }
};

}  // namespace zerohop::flow
