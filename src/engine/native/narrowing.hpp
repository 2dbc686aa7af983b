#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/native/graph.hpp"

// How few bits each result and each layer's weights need.

namespace zerohop::native {

/// Whether FP16 is enough for each node's result. It is for those that reach a layer: a
/// convolution, a normalisation or attention. What follows the last layers, such as arithmetic on
/// pixel coordinates, is done in FP32. So are integers, squares, and what leads from a layer to a
/// square root or to the points of a grid.
std::vector<bool> find_trunk(const Graph& graph);

/// For each node, the coding that every reader of its result ends up rounding it to, if there is
/// one. The node can then write bytes, and nothing is left for the Quantize nodes to do.
std::vector<std::optional<Coding>> find_codings(const Graph& graph);

/// Weights as signed bytes, times a step for each filter.
struct IntegerWeights {
  std::vector<double> integers;
  std::vector<double> steps;
};

/// Nothing, unless that form holds them exactly. It is found from the values, so it does not
/// matter how the file wrote them, or what the rewrites have made of them.
std::optional<IntegerWeights> as_integers(std::span<const double> weights, std::size_t filters);

}  // namespace zerohop::native
