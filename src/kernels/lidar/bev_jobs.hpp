#pragma once

#include "core/box_math.hpp"
#include "kernels/lidar/cells.hpp"
#include "kernels/map/atomics.hpp"
#include "kernels/sort/sorter.hpp"

// Each value of a bird's-eye tensor has one writer and one order of sums, so no order of threads
// can change it.

namespace zerohop::lidar {

/// Notes each pillar's number, counted from 1, in its column. Of two in one column the later wins.
struct PlacePillars {
  /// A cell for each pillar.
  Grid grid;
  const std::array<int, 4>* coords = nullptr;
  Cells cells;
  int* pillars = nullptr;

  /// Negative for a pillar that is outside.
  ZEROHOP_SHARED int column_of(std::int64_t pillar) const {
    const int y = coords[pillar][2];
    const int x = coords[pillar][3];
    const bool is_inside = x >= 0 && x < cells.counts[0] && y >= 0 && y < cells.counts[1];
    return is_inside ? y * cells.counts[0] + x : -1;
  }

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t pillar) const {
    if (const int column = column_of(pillar); column >= 0) {
      raise_to(pillars[column], static_cast<int>(pillar) + 1);
    }
  }
};

/// Writes the pillars that have won their columns into a canvas of zeros.
struct PaintPillars {
  /// A row for each pillar, and a column for each channel.
  Grid grid;
  PlacePillars placed;
  const float* features = nullptr;
  float* canvas = nullptr;

  ZEROHOP_SHARED void run(std::int64_t pillar, std::int64_t channel) const {
    if (const int column = placed.column_of(pillar);
        column >= 0 && placed.pillars[column] == pillar + 1) {
      canvas[channel * placed.cells.columns() + column] = features[pillar * grid.columns + channel];
    }
  }
};

/// Writes a plan: where each cell's run of points starts, and the points.
struct FindStarts {
  /// A cell of the job for each of the starts or for each point, whichever are more.
  Grid grid;
  SortedKeys sorted;
  int cells = 0;
  int* starts = nullptr;
  int* points = nullptr;

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t index) const {
    if (index <= cells) {
      starts[index] = sorted.count_below(static_cast<std::uint32_t>(index));
    }
    if (index < sorted.count) {
      points[index] = sorted.origins[index];
    }
  }
};

struct PoolCells {
  /// The channels of a cell of the job, which share the walk through the plan.
  static constexpr int kChannels = 16;
  /// The features that a GPU reads at once.
  static constexpr int kPack = 4;

  /// A cell's run in the plan.
  struct Places {
    int first;
    int end;
  };

  /// What one point adds to its cell: the features of a pixel, times a weight.
  struct Term {
    /// Negative for a point that adds nothing.
    int first_feature = -1;
    float weight = 0;
  };

  /// A row for each group of channels, and a column for each cell of the grid.
  Grid grid;
  int columns = 0;
  const int* starts = nullptr;
  const int* points = nullptr;
  int point_count = 0;
  const float* depth = nullptr;
  /// Of one camera.
  int depths = 0;
  int pixels = 0;
  /// With the channels last. Each pixel starts a pack.
  const float* features = nullptr;
  int channels = 0;
  float* pooled = nullptr;

  constexpr int pitch() const { return round_up(channels, int{kPack}); }

  // A plan may come from the user, so neither of these two trusts its numbers.
  ZEROHOP_SHARED Places places_of(int cell) const {
    const int first = within(starts[cell], 0, point_count);
    return {first, within(starts[cell + 1], first, point_count)};
  }

  ZEROHOP_SHARED Term term_at(std::int64_t place) const {
    const int point = points[place];
    if (point < 0 || point >= point_count) {
      return {};
    }
    const int camera = point / (depths * pixels);
    return {(camera * pixels + point % pixels) * pitch(), depth[point]};
  }

  /// Those of the next channels follow, `columns` apart.
  ZEROHOP_SHARED float* results_of(int cell, int channel) const {
    const std::int64_t plane = std::int64_t{cell / columns} * channels + channel;
    return pooled + plane * columns + cell % columns;
  }

  void run(std::int64_t group, std::int64_t column) const {
    const int cell = static_cast<int>(column);
    const int first = static_cast<int>(group) * kChannels;
    const int count = lesser(kChannels, channels - first);
    std::array<float, kChannels> sums{};
    const Places places = places_of(cell);
    for (int place = places.first; place < places.end; ++place) {
      if (const Term term = term_at(place); term.first_feature >= 0) {
        for (int channel = 0; channel < count; ++channel) {
          sums[channel] += term.weight * features[term.first_feature + first + channel];
        }
      }
    }
    float* const results = results_of(cell, first);
    for (int channel = 0; channel < count; ++channel) {
      results[std::int64_t{channel} * columns] = sums[channel];
    }
  }
};

}  // namespace zerohop::lidar
