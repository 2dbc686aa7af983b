#pragma once

#include <optional>

#include "engine/native/graph.hpp"

// What can be known of a node's result before the network runs.

namespace zerohop::native {

/// Its value, if its inputs are constant and it takes little work for each element.
std::optional<Constant> fold(const Graph& graph, const Node& node);

/// Node::integer_bound, from those of its inputs. It is infinite where there is no telling.
std::optional<double> bound_integers(const Graph& graph, const Node& node);

}  // namespace zerohop::native
