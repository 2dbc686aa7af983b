#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/native/graph.hpp"
#include "engine/native/plan.hpp"

// Packs a graph's constants into a plan.

namespace zerohop::native {

/// Enough for a usual network's, so that they are not moved as they grow.
std::size_t likely_constant_bytes(const Graph& graph);

/// `values` are row-major in `shape`. `layout` is dense, and may be larger: the rest is zeros.
View add_constant(Plan& plan, std::span<const double> values, const Shape& shape, DataType type,
                  const Layout& layout);

/// The weights and the bias of a convolution that multiplies the bytes of an image of this coding,
/// padded to so many filters. It adds nothing if the weights are no integers.
std::optional<std::vector<View>> add_integer_weights(Plan& plan, const Graph& graph,
                                                     const Node& convolution, std::int64_t filters,
                                                     const Coding& image);

}  // namespace zerohop::native
