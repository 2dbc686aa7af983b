#pragma once

#include "core/box_math.hpp"
#include "kernels/lidar/cells.hpp"
#include "kernels/map/atomics.hpp"
#include "kernels/sort/sorter.hpp"

// Once points are sorted by their cells, a voxel is a run of equal keys. Its number is how many
// voxels have an earlier first point.

namespace zerohop::lidar {

/// As `voxel_totals` holds them. The last four are points that were dropped.
struct VoxelTotals {
  int voxels = 0;
  int invalid = 0;
  int outside = 0;
  int in_full_voxels = 0;
  int without_a_voxel = 0;
};

ZEROHOP_SHARED bool starts_a_voxel(const SortedKeys& sorted, int place, const Cells& cells) {
  return sorted.keys[place] < cells.outside() &&
         (place == 0 || sorted.keys[place - 1] != sorted.keys[place]);
}

/// Gives each voxel's first point a 1, and the other points a 0.
struct MarkVoxels {
  /// A cell for each point, and one more.
  Grid grid;
  SortedKeys sorted;
  Cells cells;
  int* marks = nullptr;
  VoxelTotals* totals = nullptr;

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t column) const {
    const int place = static_cast<int>(column);
    if (place < sorted.count) {
      marks[sorted.origins[place]] = starts_a_voxel(sorted, place, cells) ? 1 : 0;
      return;
    }
    marks[place] = 0;
    const int valid = sorted.count_below(cells.invalid());
    *totals = {.invalid = sorted.count - valid,
               .outside = valid - sorted.count_below(cells.outside())};
  }
};

struct Voxels {
  int most = 0;
  int most_points = 0;
  /// Each one's place among the sorted points.
  int* starts = nullptr;
  int* counts = nullptr;
  /// Batch, z, y and x.
  std::array<int, 4>* coords = nullptr;
  VoxelTotals* totals = nullptr;
};

struct OpenVoxels {
  /// A cell for each point or for each voxel, whichever are more.
  Grid grid;
  SortedKeys sorted;
  Cells cells;
  /// The sums of the marks before each.
  const int* numbers = nullptr;
  Voxels voxels;
  /// Set to 1 if a voxel finds no room. It lasts from sweep to sweep.
  int* has_overflowed = nullptr;

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t column) const {
    const int index = static_cast<int>(column);
    const int used = lesser(numbers[sorted.count], voxels.most);
    if (index == 0) {
      voxels.totals->voxels = used;
      *has_overflowed |= numbers[sorted.count] > used ? 1 : 0;
    }
    if (index >= used && index < voxels.most) {
      voxels.counts[index] = 0;
      voxels.coords[index] = {-1, -1, -1, -1};
    }
    if (index < sorted.count && starts_a_voxel(sorted, index, cells)) {
      open(index);
    }
  }

 private:
  ZEROHOP_SHARED void open(int place) const {
    const int key = static_cast<int>(sorted.keys[place]);
    const int points = sorted.count_below(key + 1) - place;
    const int voxel = numbers[sorted.origins[place]];
    if (voxel >= voxels.most) {
      add_to(voxels.totals->without_a_voxel, points);
      return;
    }
    if (points > voxels.most_points) {
      add_to(voxels.totals->in_full_voxels, points - voxels.most_points);
    }
    voxels.starts[voxel] = place;
    voxels.counts[voxel] = lesser(points, voxels.most_points);
    voxels.coords[voxel] = {0, key / cells.columns(), key % cells.columns() / cells.counts[0],
                            key % cells.counts[0]};
  }
};

struct FillVoxels {
  /// A row for each voxel, and a column for each of its points.
  Grid grid;
  Cloud cloud;
  const int* origins = nullptr;
  Voxels voxels;
  float* values = nullptr;

  ZEROHOP_SHARED void run(std::int64_t voxel, std::int64_t point) const {
    float* const to = values + (voxel * grid.columns + point) * cloud.features;
    const bool is_used = point < voxels.counts[voxel];
    const float* const from = is_used ? cloud[origins[voxels.starts[voxel] + point]] : nullptr;
    for (int feature = 0; feature < cloud.features; ++feature) {
      to[feature] = is_used ? from[feature] : 0;
    }
  }
};

}  // namespace zerohop::lidar
