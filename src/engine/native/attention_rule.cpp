#include <utility>

#include "engine/native/plan.hpp"
#include "engine/native/rules.hpp"

namespace zerohop::native {
namespace {

int last_axis(const Node& node) {
  return node.shape.rank() - 1;
}

bool turns_matrices(const Node& node) {
  return node.as<Transpose>() &&
         node.as<Transpose>()->order == matrix_transpose(node.shape.rank()).order;
}

NodeId add_turned(Graph& graph, NodeId id) {
  const Transpose turn = matrix_transpose(graph[id].shape.rank());
  const Shape shape = transposed(row_major(graph[id].shape), turn.order).shape;
  return graph.add({graph[id].name, turn, {id}, shape});
}

/// The scores, if the node is their softmax along rows and has no other use. Exporters may put
/// zeros in place of what is not a number, which only a mask could cause, and none is fused.
std::optional<NodeId> scores_behind(const Graph& graph, NodeId id, const Facts& facts) {
  const Node& guard = graph[id];
  const bool is_guarded = guard.applies(Function::Select) &&
                          graph[guard.inputs[0]].applies(Function::IsNan) &&
                          graph[guard.inputs[0]].inputs[0] == guard.inputs[2];
  const NodeId shares = is_guarded ? guard.inputs[2] : id;
  const auto* softmax = graph[shares].as<Softmax>();
  if (softmax == nullptr || softmax->axis != last_axis(graph[shares]) || facts.uses[id] != 1 ||
      facts.uses[shares] != (is_guarded ? 2 : 1)) {
    return std::nullopt;
  }
  return graph[shares].inputs[0];
}

std::optional<Scaling> as_positive_scaling(const Graph& graph, NodeId id, const Facts& facts) {
  const std::optional<Scaling> scaling = as_scaling(graph, id);
  const bool suits =
      scaling && facts.uses[id] == 1 && scaling->factor > 1e-4 && scaling->factor < 1e4;
  return suits ? scaling : std::nullopt;
}

/// Removes a scaling of the queries or the keys, and returns its factor.
double take_scale(Graph& graph, NodeId id, const Facts& facts) {
  while (facts.uses[id] == 1 && (graph[id].as<Reshape>() || graph[id].as<Transpose>())) {
    id = graph[id].inputs[0];
  }
  const std::optional<Scaling> scaling = as_positive_scaling(graph, id, facts);
  if (!scaling) {
    return 1;
  }
  bypass(graph, id, scaling->source);
  return scaling->factor;
}

bool suits_kernel(std::int64_t depth) {
  return depth % kChannelGroup == 0 && depth <= Attend::kMostDepth;
}

}  // namespace

/// softmax(queries * keys) * values, or its transpose, with scalings anywhere before the softmax.
void find_attention(Graph& graph, NodeId id, const Facts& facts) {
  if (!graph[id].as<MatMul>()) {
    return;
  }
  const Node result = graph[id];
  const bool is_turned = turns_matrices(graph[result.inputs[1]]) &&
                         facts.uses[result.inputs[1]] == 1 &&
                         scores_behind(graph, graph[result.inputs[1]].inputs[0], facts);
  const std::optional<NodeId> scores =
      scores_behind(graph, is_turned ? graph[result.inputs[1]].inputs[0] : result.inputs[0], facts);
  if (!scores) {
    return;
  }
  const Scaling scaled = as_positive_scaling(graph, *scores, facts).value_or(Scaling{*scores});
  const Node product = graph[scaled.source];
  if (!product.as<MatMul>() || facts.uses[scaled.source] != 1) {
    return;
  }
  const Node queries = graph[product.inputs[0]];
  if (!suits_kernel(queries.shape[last_axis(queries)]) ||
      !suits_kernel(result.shape[last_axis(result) - (is_turned ? 1 : 0)])) {
    return;
  }

  const double scale = scaled.factor * take_scale(graph, product.inputs[0], facts) *
                       take_scale(graph, product.inputs[1], facts);
  const NodeId keys = add_turned(graph, product.inputs[1]);
  const NodeId values = is_turned ? add_turned(graph, result.inputs[0]) : result.inputs[1];
  Node attend{result.name,
              Attend{static_cast<float>(scale)},
              {product.inputs[0], keys, values},
              result.shape};
  if (is_turned) {
    std::swap(attend.shape[last_axis(result) - 1], attend.shape[last_axis(result)]);
  }
  const NodeId attended = graph.add(std::move(attend));
  bypass(graph, id, is_turned ? add_turned(graph, attended) : attended);
}

}  // namespace zerohop::native
