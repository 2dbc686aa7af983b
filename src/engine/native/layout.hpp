#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "zerohop/tensor.hpp"

namespace zerohop::native {

/// Where the elements of a tensor lie in a run of memory. Everything counts elements.
struct Layout {
  Shape shape;
  Shape strides;
  std::int64_t offset = 0;

  friend bool operator==(const Layout&, const Layout&) = default;
};

/// The product of the extents, with 0 taken as 1, since the other axes of an empty tensor are still
/// walked. It cannot overflow.
double bulk_of(const Shape& shape);

Shape with_extent(Shape shape, int axis, std::int64_t extent);
/// The product of the extents from axis `first` to just before `end`.
std::int64_t elements_between(const Shape& shape, int first, int end);

Layout row_major(const Shape& shape);
/// Row-major, except that `axis` is nested as if it were at `place`.
Layout nested_at(const Shape& shape, int axis, int place);
/// Without gaps, and with its axes nested as those of `model` are.
Layout dense_like(const Shape& shape, const Layout& model);
/// An image whose channels are innermost, with `pitch` elements from one pixel to the next.
Layout channels_last(const Shape& shape, std::int64_t pitch);

Layout transposed(const Layout& layout, std::span<const int> order);
Layout sliced(Layout layout, int axis, std::int64_t start, std::int64_t count,
              std::int64_t step = 1);
Layout broadcast(const Layout& layout, const Shape& shape);
/// Nothing, if the elements would have to move.
std::optional<Layout> reshaped(const Layout& layout, const Shape& shape);
/// Where to move them to in that case: one dense run of memory, seen in the old shape and in the
/// new. If it can, it keeps neighbours together.
std::pair<Layout, Layout> reshaping_target(const Layout& layout, const Shape& shape);

/// The first element of each line along `axis`.
Layout line_starts(const Layout& layout, int axis);
/// Whether the lines along `axis` have no gaps, and each starts at a multiple of `group`.
bool has_aligned_lines(const Layout& layout, int axis, std::int64_t group);

/// Layouts of one shape, with the fewest axes that visit the same elements together, ordered from
/// the outermost of the first layout to its innermost. At least one axis is left.
std::vector<Layout> collapsed(const std::vector<Layout>& layouts);

/// The offset of each element, in row-major order.
std::vector<std::int64_t> offsets_of(const Layout& layout);

}  // namespace zerohop::native
