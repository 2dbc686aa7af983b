#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/native/call.hpp"

// To teach the engine an ONNX operator, write a function that adds it to the graph in terms of
// the operations in graph.hpp, and give it a row in one of these tables.

namespace zerohop::native {

/// A node for each of the operator's outputs.
using Results = std::vector<NodeId>;
using OperatorTable = std::map<std::string, Results (*)(Call&)>;

/// Those that work on each element alone.
OperatorTable elementwise_operators();
/// Those that slide a window over an image.
OperatorTable window_operators();
/// Those that read an image between its pixels.
OperatorTable sampling_operators();
/// Those that sum up, sort or normalise the lines along some axes.
OperatorTable line_operators();
/// Those that take elements by their indices.
OperatorTable index_operators();
/// Those that come down to a product of matrices.
OperatorTable product_operators();
/// Those that rearrange elements.
OperatorTable shape_operators();
/// Those that exporters use to work out shapes and grids, and that are evaluated at load.
OperatorTable constant_operators();
/// Those that mark where a quantised network rounds.
OperatorTable quantize_operators();

}  // namespace zerohop::native
