#include <algorithm>
#include <functional>

#include "engine/native/narrowing.hpp"
#include "engine/native/passes.hpp"
#include "engine/native/rules.hpp"

namespace zerohop::native {

std::optional<double> uniform_value(const Graph& graph, NodeId id) {
  if (!graph[id].as<Constant>() || graph.elements(id).empty()) {
    return std::nullopt;
  }
  const std::vector<double>& elements = graph.elements(id);
  const bool varies = std::ranges::adjacent_find(elements, std::not_equal_to()) != elements.end();
  return varies ? std::nullopt : std::optional(elements.front());
}

std::optional<Scaling> as_scaling(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const bool divides = node.applies(Function::Div);
  const int sides = node.applies(Function::Mul) ? 2 : (divides ? 1 : 0);
  for (int side = 0; side < sides; ++side) {
    const std::optional<double> number = uniform_value(graph, node.inputs[1 - side]);
    if (number && graph[node.inputs[side]].shape == node.shape) {
      return Scaling{node.inputs[side], divides ? 1 / *number : *number};
    }
  }
  return std::nullopt;
}

void bypass(Graph& graph, NodeId id, NodeId source) {
  graph[id].operation = Reshape{};
  graph[id].inputs = {source};
}

bool is_convolution_without_residual(const Node& node) {
  return node.as<Convolve>() != nullptr && node.inputs.size() == Convolve::Residual;
}

bool is_bare_convolution(const Node& node) {
  return is_convolution_without_residual(node) && node.as<Convolve>()->activation == Function::Copy;
}

int channel_axis(const Node& convolution) {
  return convolution.as<Convolve>()->is_dense ? convolution.shape.rank() - 1 : 1;
}

void rewrite(Graph& graph) {
  for (Rule* const rule :
       {drop_neutral_operation, find_gated_activation, find_gelu, find_layer_normalization,
        find_unit_length, find_expectation, find_attention, fuse_into_layer, fold_padding,
        fold_focus, merge_siblings}) {
    const Facts facts{graph.count_uses(), find_trunk(graph)};
    for (NodeId id = 0; id < std::ssize(facts.uses); ++id) {
      rule(graph, id, facts);
    }
    graph.tidy();
  }
}

}  // namespace zerohop::native
