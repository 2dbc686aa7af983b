#pragma once

#include <optional>
#include <vector>

#include "engine/native/graph.hpp"

// Each rule looks at one node and may replace it with an equal one. It copies what it needs of
// other nodes first, because adding to the graph moves them.

namespace zerohop::native {

/// Of the graph as it was before a rule's sweep over it.
struct Facts {
  /// How often each node is an input of another, or an output.
  std::vector<int> uses;
  std::vector<bool> trunk;
};

using Rule = void(Graph& graph, NodeId id, const Facts& facts);

// These find an operation that an exporter has spelt out.
Rule drop_neutral_operation;
Rule find_gated_activation;
Rule find_gelu;
Rule find_layer_normalization;
Rule find_unit_length;
Rule find_expectation;
Rule find_attention;

/// Has a layer take on the node that follows it. One sweep so takes in a whole chain of them.
Rule fuse_into_layer;

// These turn convolutions into better ones.
Rule fold_padding;
Rule fold_focus;
Rule merge_siblings;

/// The value of a constant whose elements are all the same.
std::optional<double> uniform_value(const Graph& graph, NodeId id);

/// A node that multiplies or divides another, of its own shape, by one number.
struct Scaling {
  NodeId source = 0;
  double factor = 1;
};
std::optional<Scaling> as_scaling(const Graph& graph, NodeId id);

/// Leaves the node nothing to do but pass on another, of as many elements.
void bypass(Graph& graph, NodeId id, NodeId source);

bool is_convolution_without_residual(const Node& node);
/// Nor has it an activation.
bool is_bare_convolution(const Node& node);
/// Of a convolution's result.
int channel_axis(const Node& convolution);

}  // namespace zerohop::native
