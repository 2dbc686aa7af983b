#pragma once

#include <cstdint>
#include <optional>
#include <span>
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

Layout row_major(const Shape& shape);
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

/// Layouts of one shape, with the fewest axes that visit the same elements together, ordered from
/// the outermost of the first layout to its innermost. At least one axis is left.
std::vector<Layout> collapsed(const std::vector<Layout>& layouts);

/// The offset of each element, in row-major order.
std::vector<std::int64_t> offsets_of(const Layout& layout);

}  // namespace zerohop::native
