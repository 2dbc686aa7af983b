#pragma once

#include "core/box_math.hpp"
#include "kernels/lidar/cells.hpp"
#include "kernels/map/atomics.hpp"
#include "kernels/sort/sorter.hpp"

// Each value of a bird's-eye tensor is gathered by one thread, so no order of threads can change
// it.

namespace zerohop::lidar {

/// Notes each pillar's number, counted from 1, in its column. Of two in one column the later wins.
struct PlacePillars {
  /// A cell for each pillar.
  Grid grid;
  const std::array<int, 4>* coords = nullptr;
  Cells cells;
  int* pillars = nullptr;

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t pillar) const {
    const int y = coords[pillar][2];
    const int x = coords[pillar][3];
    if (x >= 0 && x < cells.counts[0] && y >= 0 && y < cells.counts[1]) {
      raise_to(pillars[y * cells.counts[0] + x], static_cast<int>(pillar) + 1);
    }
  }
};

struct FillCanvas {
  /// The columns of a cell, which a GPU writes at once.
  static constexpr int kSpan = 4;

  /// A row for each channel.
  Grid grid;
  int columns = 0;
  const int* pillars = nullptr;
  const float* features = nullptr;
  float* canvas = nullptr;

  ZEROHOP_SHARED void run(std::int64_t channel, std::int64_t cell) const {
    struct alignas(kSpan * sizeof(float)) Span {
      float a, b, c, d;
    };
    const int first = static_cast<int>(cell) * kSpan;
    const auto value = [&](int offset) {
      const int pillar = pillars[first + offset];
      return pillar > 0 ? features[(pillar - 1) * grid.rows + channel] : 0.0F;
    };
    float* const to = canvas + channel * columns + first;
    if (columns % kSpan == 0) {
      *reinterpret_cast<Span*>(to) = {value(0), value(1), value(2), value(3)};
      return;
    }
    for (int offset = 0; offset < lesser(kSpan, columns - first); ++offset) {
      to[offset] = value(offset);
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

  /// A cell's run in the plan.
  struct Places {
    int first = 0;
    int end = 0;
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
  /// With the channels last.
  const float* features = nullptr;
  int channels = 0;
  float* pooled = nullptr;

  // A plan may come from the user, so neither of these two trusts its numbers.
  ZEROHOP_SHARED Places places_of(int cell) const {
    return {greater(starts[cell], 0), lesser(starts[cell + 1], point_count)};
  }

  ZEROHOP_SHARED Term term_at(std::int64_t place) const {
    const int point = points[place];
    if (point < 0 || point >= point_count) {
      return {};
    }
    const int camera = point / (depths * pixels);
    return {(camera * pixels + point % pixels) * channels, depth[point]};
  }

  ZEROHOP_SHARED float& result(int cell, int channel) const {
    const std::int64_t plane = std::int64_t{cell / columns} * channels + channel;
    return pooled[plane * columns + cell % columns];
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
    for (int channel = 0; channel < count; ++channel) {
      result(cell, first + channel) = sums[channel];
    }
  }
};

}  // namespace zerohop::lidar
