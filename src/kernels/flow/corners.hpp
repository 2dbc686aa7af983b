#pragma once

#include <cmath>

#include "core/box_math.hpp"
#include "kernels/flow/pyramid.hpp"
#include "kernels/map/atomics.hpp"
#include "kernels/team/team.hpp"

// FAST-9: a corner has nine pixels in a row, on a ring of sixteen around it, that are all brighter
// or all darker than it. Its score is the highest threshold at which that holds.

namespace zerohop::flow {

inline constexpr int kRing = 16;
inline constexpr int kRingRadius = 3;

/// From a pixel to one on its ring.
ZEROHOP_SHARED int ring_offset(int place, int stride) {
  constexpr std::array<int, kRing> kSine{0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1};
  return kSine[place] + kSine[(place + kRing / 4) % kRing] * stride;
}

/// The greatest of the least values of each nine in a row.
template <class Value, class Least, class Most>
ZEROHOP_SHARED Value best_arc(const std::array<Value, kRing>& ring, Least least, Most most) {
  std::array<Value, kRing> threes{};
  ZEROHOP_UNROLL
  for (int place = 0; place < kRing; ++place) {
    threes[place] = least(least(ring[place], ring[(place + 1) % kRing]), ring[(place + 2) % kRing]);
  }
  Value best = least(least(threes[0], threes[3]), threes[6]);
  ZEROHOP_UNROLL
  for (int place = 1; place < kRing; ++place) {
    best = most(best, least(least(threes[place], threes[(place + 3) % kRing]),
                            threes[(place + 6) % kRing]));
  }
  return best;
}

/// 0 for a pixel that is no corner at `threshold`, or is too near the edge to have a ring.
ZEROHOP_SHARED int corner_score(const Plane& plane, int x, int y, int threshold) {
  if (x < kRingRadius || y < kRingRadius || x >= plane.size.width - kRingRadius ||
      y >= plane.size.height - kRingRadius) {
    return 0;
  }
  const std::uint8_t* const pixel = plane.at(x, y);
  const auto above = [&](int place) { return pixel[ring_offset(place, plane.stride)] - *pixel; };
  // Any nine in a row hold one of each two opposites.
  if (lesser(greater(above(0), above(8)), greater(above(4), above(12))) <= threshold &&
      greater(lesser(above(0), above(8)), lesser(above(4), above(12))) >= -threshold) {
    return 0;
  }
  std::array<int, kRing> ring{};
  ZEROHOP_UNROLL
  for (int place = 0; place < kRing; ++place) {
    ring[place] = above(place);
  }
  const auto least = [](int a, int b) { return lesser(a, b); };
  const auto most = [](int a, int b) { return greater(a, b); };
  const int score = greater(best_arc(ring, least, most), -best_arc(ring, most, least)) - 1;
  return score >= threshold ? score : 0;
}

/// Square cells over a plane, each with the rank of its best corner so far.
struct CornerGrid {
  /// The rank of a cell that wants no corner.
  static constexpr Rank kTaken = ~Rank{0};
  static constexpr int kLeastSide = 4;

  Rank* ranks = nullptr;
  int side = 0;
  int columns = 0;
  int rows = 0;
  int plane_width = 0;

  /// The finest of at most `most` cells.
  static CornerGrid over(Size size, int most, Rank* ranks) {
    int side =
        greater(kLeastSide, static_cast<int>(std::sqrt(1.0 * size.width * size.height / most)));
    while (divide_up(size.width, side) * divide_up(size.height, side) > most) {
      ++side;
    }
    return {ranks, side, divide_up(size.width, side), divide_up(size.height, side), size.width};
  }

  ZEROHOP_SHARED int cells() const { return columns * rows; }

  ZEROHOP_SHARED Rank& rank_at(int x, int y) const {
    return ranks[within(y / side, 0, rows - 1) * columns + within(x / side, 0, columns - 1)];
  }

  /// 0 for a cell with no corner.
  ZEROHOP_SHARED int score_in(int cell) const {
    return ranks[cell] == kTaken ? 0 : static_cast<int>(ranks[cell] >> 48);
  }

  ZEROHOP_SHARED Point corner_in(int cell) const {
    const int pixel = index_in(ranks[cell]);
    const int row = pixel / plane_width;
    return {static_cast<float>(pixel % plane_width), static_cast<float>(row)};
  }
};

/// Offers each cell the corners that beat all their neighbours. Of equals the first in reading
/// order wins.
struct RankCorners {
  /// A cell of the job is a pixel.
  Grid grid;
  Plane plane;
  CornerGrid cells;
  int threshold = 0;
  /// Unless it is null, nothing is done while this is 0.
  const int* wanted = nullptr;

  ZEROHOP_SHARED bool is_idle() const { return wanted != nullptr && *wanted == 0; }

  ZEROHOP_SHARED void offer(int x, int y, int score) const {
    for (int around = 0; around < 9; ++around) {
      if (around != 4 && corner_score(plane, x + around % 3 - 1, y + around / 3 - 1, score) > 0) {
        return;
      }
    }
    raise_to(cells.rank_at(x, y), rank_of(static_cast<float>(score), y * plane.size.width + x));
  }

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    const int x = static_cast<int>(column);
    const int y = static_cast<int>(row);
    if (const int score = is_idle() ? 0 : corner_score(plane, x, y, threshold); score > 0) {
      offer(x, y, score);
    }
  }
};

struct ListCorners {
  /// A cell of the job is a row of the results.
  Grid grid;
  CornerGrid cells;
  ToSource to_source;
  Point* corners = nullptr;
  float* scores = nullptr;

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t column) const {
    const int cell = static_cast<int>(column);
    const int score = cell < cells.cells() ? cells.score_in(cell) : 0;
    corners[cell] = score > 0 ? to_source(cells.corner_in(cell)) : Point();
    scores[cell] = static_cast<float>(score);
  }
};

}  // namespace zerohop::flow
