#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "zerohop/geometry.hpp"

namespace zerohop::resize {

/// What one of a tensor's axes counts, which gives its extent at any size of the image.
struct Axis {
  enum class Kind {
    /// Channels, or anything else that the image's size does not change.
    Fixed,
    Rows,
    Columns,
    /// Those of one or more grids, each row by row.
    Cells,
  };

  Kind kind = Kind::Fixed;
  /// The extent, if it is fixed.
  std::int64_t count = 0;
  /// The pixels from one step to the next: for rows or columns, or for each grid of cells.
  std::vector<int> strides;

  static Axis fixed(std::int64_t extent) { return {.count = extent}; }
  static Axis spatial(Kind kind, std::vector<int> strides) {
    return {.kind = kind, .strides = std::move(strides)};
  }

  bool is_fixed() const { return kind == Kind::Fixed; }
  bool is_side() const { return kind == Kind::Rows || kind == Kind::Columns; }

  std::int64_t extent(Size image) const {
    std::int64_t sum = count;
    for (const int stride : strides) {
      const std::int64_t rows = kind == Kind::Columns ? 1 : image.height / stride;
      sum += rows * (kind == Kind::Rows ? 1 : image.width / stride);
    }
    return sum;
  }

  friend bool operator==(const Axis&, const Axis&) = default;
};

using Axes = std::vector<Axis>;

inline std::vector<std::int64_t> extents_at(const Axes& axes, Size image) {
  std::vector<std::int64_t> extents(axes.size());
  std::ranges::transform(axes, extents.begin(),
                         [image](const Axis& axis) { return axis.extent(image); });
  return extents;
}

}  // namespace zerohop::resize
