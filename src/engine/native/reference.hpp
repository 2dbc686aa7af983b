#pragma once

#include <span>
#include <vector>

#include "engine/native/layout.hpp"
#include "engine/native/operations.hpp"

// What each operation means, worked out plainly. The interpreter runs plans with it, and the
// importer folds constants.

namespace zerohop::native {

/// Row-major elements.
struct Array {
  Shape shape;
  std::span<const double> values;
};

/// The row-major elements of a result of `shape`.
std::vector<double> work_out(const Computation& computation, std::span<const Array> inputs,
                             const Shape& shape);

/// The elements that a layout visits, in row-major order.
std::vector<double> read_through(std::span<const double> elements, const Layout& layout);

}  // namespace zerohop::native
