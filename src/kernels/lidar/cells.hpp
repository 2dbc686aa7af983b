#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "kernels/map/mapper.hpp"

namespace zerohop::lidar {

/// A box in space, cut into cells that are numbered along x, then y, then z.
struct Cells {
  std::array<float, 3> low{};
  std::array<float, 3> side{};
  std::array<int, 3> counts{};

  constexpr int columns() const { return counts[0] * counts[1]; }
  constexpr int count() const { return columns() * counts[2]; }

  /// The keys of points that have no cell. They sort after all cells.
  constexpr std::uint32_t outside() const { return count(); }
  constexpr std::uint32_t invalid() const { return count() + 1; }

  ZEROHOP_SHARED std::uint32_t key_of(const float* point, int features) const {
    for (int feature = 0; feature < features; ++feature) {
      if (!(std::fabs(point[feature]) < HUGE_VALF)) {
        return invalid();
      }
    }
    std::uint32_t key = 0;
    ZEROHOP_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      const float place = std::floor((point[axis] - low[axis]) / side[axis]);
      if (!(place >= 0 && place < static_cast<float>(counts[axis]))) {
        return outside();
      }
      key = key * counts[axis] + static_cast<std::uint32_t>(place);
    }
    return key;
  }
};

struct Cloud {
  const float* points = nullptr;
  int count = 0;
  int features = 0;

  ZEROHOP_SHARED const float* operator[](std::int64_t index) const {
    return points + index * features;
  }

  /// A cell of a job for each point.
  constexpr Grid grid() const { return {1, count}; }
};

struct LocatePoints {
  Grid grid;
  Cloud cloud;
  Cells cells;
  std::uint32_t* keys = nullptr;

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t point) const {
    keys[point] = cells.key_of(cloud[point], cloud.features);
  }
};

}  // namespace zerohop::lidar
