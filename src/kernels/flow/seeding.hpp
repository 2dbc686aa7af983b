#pragma once

#include "kernels/flow/corners.hpp"
#include "kernels/flow/follow.hpp"
#include "kernels/team/teams.hpp"

// Topping a stream's points up. RankCorners runs between these two jobs.

namespace zerohop::flow {

struct Seedbed {
  CornerGrid cells;
  Feature* features = nullptr;
  PointRows rows;
  int row_count = 0;
  /// How many points to add, and the rows that are free for them.
  int* wanted = nullptr;
  int* free_rows = nullptr;
};

/// Counts the free rows, and closes the cells that have a point.
struct PrepareSeedbed {
  static constexpr int kTeams = 1;

  Seedbed bed;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share /*share*/) const {
    // The search costs as much for one point as for many.
    constexpr int kShareToWaitFor = 20;
    const int count = team.select(bed.row_count, bed.free_rows, [&](int row) {
      return bed.rows.status[row] == PointStatus::Empty;
    });
    team.for_each(bed.cells.cells(), [&](int cell) {
      bed.cells.ranks[cell] = 0;
      if (cell == 0) {
        *bed.wanted = count * kShareToWaitFor >= bed.row_count ? count : 0;
      }
    });
    // A point at a cell's edge would be found again from the other side.
    team.for_each(4 * bed.row_count, [&](int item) {
      const Feature feature = bed.features[item / 4];
      const int x = static_cast<int>(feature.at.x) + (item % 2 == 0 ? -1 : 1) * kRingRadius;
      const int y = static_cast<int>(feature.at.y) + (item % 4 < 2 ? -1 : 1) * kRingRadius;
      if (feature.id != 0) {
        team.raise(bed.cells.rank_at(x, y), CornerGrid::kTaken);
      }
    });
  }
};

/// Gives the free rows the strongest of the cells' corners.
struct SeedPoints {
  static constexpr int kTeams = 1;

  Seedbed bed;
  ToSource to_source;
  /// With room for each cell.
  int* chosen = nullptr;
  int* last_id = nullptr;
  /// The stream's first frame, before which `last_id` holds nothing.
  bool is_first = false;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share /*share*/) const {
    const int wanted = *bed.wanted;
    // A stream may run for years, so its numbers go round.
    constexpr int kLastStart = 2'000'000'000;
    const int ids_before = is_first || *last_id > kLastStart ? 0 : *last_id;
    const int count = wanted > 0 ? choose(team, wanted) : 0;
    team.for_each(count, [&](int index) {
      const int row = bed.free_rows[index];
      const Feature feature{bed.cells.corner_in(chosen[index]), ids_before + 1 + index};
      bed.features[row] = feature;
      const Point at = to_source(feature.at);
      bed.rows.set(row, PointStatus::New, feature.id, at, at, 0);
    });
    team.for_each(1, [&](int) { *last_id = ids_before + count; });
  }

 private:
  template <class Team>
  ZEROHOP_SHARED int choose(Team& team, int wanted) const {
    const auto list = [&](int* into, int least, int most) {
      return team.select(bed.cells.cells(), into, [&](int cell) {
        return bed.cells.score_in(cell) >= least && bed.cells.score_in(cell) <= most;
      });
    };
    // The highest score that more cells reach than are wanted, or 0.
    constexpr int kHighest = 255;
    int crowded = 0;
    for (int bit = 128; bit > 0; bit /= 2) {
      crowded += list(chosen, crowded + bit, kHighest) > wanted ? bit : 0;
    }
    const int above = list(chosen, crowded + 1, kHighest);
    return crowded == 0 ? above : lesser(wanted, above + list(chosen + above, crowded, crowded));
  }
};

}  // namespace zerohop::flow
