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
  const float* features = nullptr;
  int channels = 0;
  int pixel_stride = 0;
  int channel_stride = 0;
  float* pooled = nullptr;

  ZEROHOP_SHARED void run(std::int64_t group, std::int64_t column) const {
    const int cell = static_cast<int>(column);
    const int first = static_cast<int>(group) * kChannels;
    const int count = lesser(kChannels, channels - first);
    std::array<float, kChannels> sums{};
    // A plan may come from the user, so none of its numbers is trusted.
    const int end = lesser(starts[cell + 1], point_count);
    for (int place = greater(starts[cell], 0); place < end; ++place) {
      if (const int point = points[place]; point >= 0 && point < point_count) {
        const std::int64_t camera = point / (depths * pixels);
        const float* const from = features + camera * pixels * channels +
                                  point % pixels * pixel_stride + first * channel_stride;
        ZEROHOP_UNROLL
        for (int channel = 0; channel < kChannels; ++channel) {
          sums[channel] += channel < count ? depth[point] * from[channel * channel_stride] : 0;
        }
      }
    }
    const std::int64_t plane = std::int64_t{cell / columns} * channels + first;
    ZEROHOP_UNROLL
    for (int channel = 0; channel < kChannels; ++channel) {
      if (channel < count) {
        pooled[(plane + channel) * columns + cell % columns] = sums[channel];
      }
    }
  }
};

}  // namespace zerohop::lidar
