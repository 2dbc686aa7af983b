#pragma once

#include <array>
#include <vector>

#include "engine/cuda/vectors.cuh"

namespace zerohop::native {

/// An operand of any format. Offsets count elements within an item.
struct Elements {
  explicit Elements(const Operand& operand)
      : data(operand.data), item_stride(operand.item_stride), format(operand.format) {}

  template <int Width>
  __device__ Floats<Width> read(int offset) const {
    const std::int64_t at = blockIdx.y * item_stride + offset;
    if (format.is_quantised()) {
      return load<Width>(static_cast<std::int8_t*>(data) + at, format.coding);
    }
    return format.type == DataType::Float16 ? load<Width>(static_cast<__half*>(data) + at)
                                            : load<Width>(static_cast<float*>(data) + at);
  }

  template <int Width>
  __device__ void write(int offset, const Floats<Width>& values) const {
    const std::int64_t at = blockIdx.y * item_stride + offset;
    if (format.is_quantised()) {
      store(values, static_cast<std::int8_t*>(data) + at, format.coding);
    } else if (format.type == DataType::Float16) {
      store(values, static_cast<__half*>(data) + at);
    } else {
      store(values, static_cast<float*>(data) + at);
    }
  }

  void* data;
  std::int64_t item_stride;
  Format format;
};

/// Numbers the places of `Count` layouts of one shape, in the order of the first one's memory.
template <int Count>
struct Walk {
  explicit Walk(const std::vector<Layout>& layouts) {
    const std::vector<Layout> simple = collapsed(layouts);
    rank = simple.front().shape.rank();
    places = simple.front().shape.elements();
    for (int axis = 0; axis < rank; ++axis) {
      extents[axis] = simple.front().shape[rank - 1 - axis];
      for (int layout = 0; layout < Count; ++layout) {
        strides[axis][layout] = simple[layout].strides[rank - 1 - axis];
      }
    }
  }

  __device__ std::array<int, Count> offsets(unsigned place) const {
    std::array<int, Count> sums{};
#pragma unroll
    for (int axis = 0; axis < Shape::kMaxRank; ++axis) {
      const bool is_last = axis == rank - 1;
      const unsigned rest = is_last ? 0 : place / extents[axis];
      const int index = place - rest * extents[axis];
#pragma unroll
      for (int layout = 0; layout < Count; ++layout) {
        sums[layout] += index * strides[axis][layout];
      }
      if (is_last) {
        break;
      }
      place = rest;
    }
    return sums;
  }

  int rank;
  unsigned places;
  /// Innermost first.
  unsigned extents[Shape::kMaxRank]{};
  int strides[Shape::kMaxRank][Count]{};
};

/// The first element of each matrix, which is the last two axes.
inline Layout corners_of(const Layout& layout) {
  return line_starts(line_starts(layout, layout.shape.rank() - 2), layout.shape.rank() - 1);
}

/// Whether lines along `axis` can be read or written in whole, aligned runs of `width` elements.
inline bool has_runs(const Layout& layout, int axis, int width) {
  return has_aligned_lines(layout, axis, width) && layout.shape[axis] % width == 0;
}

/// The first element of each such run, in each of the layouts.
inline std::vector<Layout> run_starts(std::vector<Layout> layouts, int axis, int width) {
  for (Layout& layout : layouts) {
    layout = sliced(layout, axis, 0, layout.shape[axis] / width, width);
  }
  return layouts;
}

}  // namespace zerohop::native
