#include "engine/native/layout.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace zerohop::native {
namespace {

std::vector<int> outermost_first(const Layout& layout) {
  std::vector<int> axes(layout.shape.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::stable_sort(axes, std::greater(), [&](int axis) { return layout.strides[axis]; });
  return axes;
}

Layout dense_in_order(const Shape& shape, const std::vector<int>& axes) {
  Layout layout{shape, shape};
  std::int64_t stride = 1;
  for (const int axis : std::views::reverse(axes)) {
    layout.strides[axis] = stride;
    stride *= shape[axis];
  }
  return layout;
}

}  // namespace

double bulk_of(const Shape& shape) {
  double bulk = 1;
  for (const std::int64_t extent : shape) {
    bulk *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  }
  return bulk;
}

Shape with_extent(Shape shape, int axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}

std::int64_t elements_between(const Shape& shape, int first, int end) {
  return Shape(std::span(shape.begin() + first, shape.begin() + end)).elements();
}

Layout row_major(const Shape& shape) {
  std::vector<int> axes(shape.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return dense_in_order(shape, axes);
}

Layout nested_at(const Shape& shape, int axis, int place) {
  std::vector<int> axes(shape.rank());
  std::iota(axes.begin(), axes.end(), 0);
  axes.erase(axes.begin() + axis);
  axes.insert(axes.begin() + place, axis);
  return dense_in_order(shape, axes);
}

Layout dense_like(const Shape& shape, const Layout& model) {
  return dense_in_order(shape, outermost_first(model));
}

Layout channels_last(const Shape& shape, std::int64_t pitch) {
  return {shape, {shape[2] * shape[3] * pitch, 1, shape[3] * pitch, pitch}};
}

Layout transposed(const Layout& layout, std::span<const int> order) {
  Layout result = layout;
  for (int axis = 0; axis < layout.shape.rank(); ++axis) {
    result.shape[axis] = layout.shape[order[axis]];
    result.strides[axis] = layout.strides[order[axis]];
  }
  return result;
}

Layout sliced(Layout layout, int axis, std::int64_t start, std::int64_t count, std::int64_t step) {
  layout.offset += start * layout.strides[axis];
  layout.shape[axis] = count;
  layout.strides[axis] *= step;
  return layout;
}

Layout broadcast(const Layout& layout, const Shape& shape) {
  Layout result{shape, shape, layout.offset};
  const int added = shape.rank() - layout.shape.rank();
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const bool repeats = axis < added || layout.shape[axis - added] != shape[axis];
    result.strides[axis] = repeats ? 0 : layout.strides[axis - added];
  }
  return result;
}

std::optional<Layout> reshaped(const Layout& layout, const Shape& shape) {
  if (shape == layout.shape) {
    return layout;
  }
  // From the innermost outwards, new axes are cut from runs of evenly spaced elements.
  Layout result{shape, shape, layout.offset};
  int source = layout.shape.rank();
  std::int64_t run = 1;
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    while (run % shape[axis] != 0) {
      --source;
      if (run == 1) {
        stride = layout.strides[source];
      } else if (layout.shape[source] != 1 && layout.strides[source] != stride * run) {
        return std::nullopt;
      }
      run *= layout.shape[source];
    }
    result.strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return result;
}

std::pair<Layout, Layout> reshaping_target(const Layout& layout, const Shape& shape) {
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    const Layout target = nested_at(shape, axis, shape.rank() - 1);
    const std::optional<Layout> seen = reshaped(target, layout.shape);
    for (int inner = 0; seen && inner < layout.shape.rank(); ++inner) {
      if (layout.shape[inner] > 1 && layout.strides[inner] == 1 && seen->strides[inner] == 1) {
        return {*seen, target};
      }
    }
  }
  return {row_major(layout.shape), row_major(shape)};
}

Layout line_starts(const Layout& layout, int axis) {
  return sliced(layout, axis, 0, 1);
}

bool has_aligned_lines(const Layout& layout, int axis, std::int64_t group) {
  for (int other = 0; other < layout.shape.rank(); ++other) {
    if (other != axis && layout.shape[other] > 1 && layout.strides[other] % group != 0) {
      return false;
    }
  }
  return layout.strides[axis] == 1 && layout.offset % group == 0;
}

std::vector<Layout> collapsed(const std::vector<Layout>& layouts) {
  const Shape& shape = layouts.front().shape;
  std::vector<std::int64_t> extents;
  std::vector<int> kept;
  for (const int axis : outermost_first(layouts.front())) {
    if (shape[axis] == 1) {
      continue;
    }
    const auto continues = [&](const Layout& layout) {
      return layout.strides[kept.back()] == layout.strides[axis] * shape[axis];
    };
    if (!kept.empty() && std::ranges::all_of(layouts, continues)) {
      extents.back() *= shape[axis];
      kept.back() = axis;
    } else {
      extents.push_back(shape[axis]);
      kept.push_back(axis);
    }
  }

  std::vector<Layout> results;
  for (const Layout& layout : layouts) {
    Layout result = row_major(kept.empty() ? Shape{1} : Shape(extents));
    result.offset = layout.offset;
    for (int axis = 0; axis < std::ssize(kept); ++axis) {
      result.strides[axis] = layout.strides[kept[axis]];
    }
    results.push_back(result);
  }
  return results;
}

std::vector<std::int64_t> offsets_of(const Layout& layout) {
  std::vector<std::int64_t> offsets{layout.offset};
  for (int axis = 0; axis < layout.shape.rank(); ++axis) {
    std::vector<std::int64_t> finer;
    finer.reserve(offsets.size() * layout.shape[axis]);
    for (const std::int64_t outer : offsets) {
      for (std::int64_t index = 0; index < layout.shape[axis]; ++index) {
        finer.push_back(outer + index * layout.strides[axis]);
      }
    }
    offsets = std::move(finer);
  }
  return offsets;
}

}  // namespace zerohop::native
