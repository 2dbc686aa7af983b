#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "engine/native/rules.hpp"

namespace zerohop::native {
namespace {

/// It allows for a file in FP16.
bool is_about(std::optional<double> value, double wanted) {
  return value && std::abs(*value - wanted) < 1e-3 * wanted;
}

/// A node that applies a commutative function to another, of its own shape, and one number.
struct WithNumber {
  NodeId source = 0;
  double number = 0;
};

std::optional<WithNumber> with_number(const Graph& graph, NodeId id, Function function) {
  const Node& node = graph[id];
  for (int side = 0; side < 2 && node.applies(function); ++side) {
    const std::optional<double> number = uniform_value(graph, node.inputs[1 - side]);
    if (number && graph[node.inputs[side]].shape == node.shape) {
      return WithNumber{node.inputs[side], *number};
    }
  }
  return std::nullopt;
}

/// 1 + erf(x / sqrt(2))
bool is_gelu_gate(const Graph& graph, NodeId id, NodeId x) {
  const std::optional<WithNumber> sum = with_number(graph, id, Function::Add);
  if (!sum || sum->number != 1 || !graph[sum->source].applies(Function::Erf)) {
    return false;
  }
  const std::optional<Scaling> scaling = as_scaling(graph, graph[sum->source].inputs[0]);
  return scaling && scaling->source == x && is_about(scaling->factor, 1 / std::numbers::sqrt2);
}

bool is_square_of(const Graph& graph, const Node& node, NodeId x) {
  return node.applies(Function::Pow)
             ? node.inputs[0] == x && uniform_value(graph, node.inputs[1]) == 2
             : node.applies(Function::Mul) && node.inputs == std::vector{x, x};
}

bool reduces(const Node& node, Reduction kind) {
  return node.as<Reduce>() != nullptr && node.as<Reduce>()->kind == kind;
}

/// Its gains and shifts are left for fuse_into_layer to find.
void make_normalize(Graph& graph, NodeId id, NodeId x, const Normalize& normalize) {
  const std::int64_t length = graph[id].shape[normalize.axis];
  const auto vector_of = [&](double value) {
    return graph.add({graph[id].name, Constant(std::vector(length, value)), {}, {length}});
  };
  const std::vector inputs{x, vector_of(1), vector_of(0)};
  graph[id].operation = normalize;
  graph[id].inputs = inputs;
}

}  // namespace

/// Mostly what is left of a mask that hides nothing.
void drop_neutral_operation(Graph& graph, NodeId id, const Facts& /*facts*/) {
  const Node& node = graph[id];
  if (const auto sum = with_number(graph, id, Function::Add); sum && sum->number == 0) {
    bypass(graph, id, sum->source);
  } else if (const auto scaling = as_scaling(graph, id); scaling && scaling->factor == 1) {
    bypass(graph, id, scaling->source);
  } else if (node.applies(Function::Select)) {
    const std::optional<double> condition = uniform_value(graph, node.inputs[0]);
    const NodeId chosen = node.inputs[condition == 0 ? 2 : 1];
    if (condition && graph[chosen].shape == node.shape && !graph[chosen].as<Constant>()) {
      bypass(graph, id, chosen);
    }
  }
}

/// x * sigmoid(x), or the same with a hard sigmoid.
void find_gated_activation(Graph& graph, NodeId id, const Facts& /*facts*/) {
  Node& node = graph[id];
  for (int side = 0; side < 2 && node.applies(Function::Mul); ++side) {
    const NodeId x = node.inputs[side];
    const Node& gate = graph[node.inputs[1 - side]];
    const bool is_hard = gate.applies(Function::HardSigmoid);
    if ((is_hard || gate.applies(Function::Sigmoid)) && gate.inputs[0] == x) {
      node.operation = Elementwise{is_hard ? Function::HardSwish : Function::Silu};
      node.inputs = {x};
    }
  }
}

/// x * 0.5 * its gate, multiplied in any order.
void find_gelu(Graph& graph, NodeId id, const Facts& /*facts*/) {
  Node& node = graph[id];
  for (int side = 0; side < 2 && node.applies(Function::Mul); ++side) {
    const Node& inner = graph[node.inputs[side]];
    if (!inner.applies(Function::Mul)) {
      continue;
    }
    std::array factors{inner.inputs[0], inner.inputs[1], node.inputs[1 - side]};
    std::ranges::sort(factors);
    do {
      const auto [x, half, gate] = factors;
      if (is_gelu_gate(graph, gate, x) && uniform_value(graph, half) == 0.5 &&
          graph[x].shape == node.shape) {
        node.operation = Elementwise{Function::Gelu};
        node.inputs = {x};
        return;
      }
    } while (std::ranges::next_permutation(factors).found);
  }
}

/// d / sqrt(mean(d * d) + epsilon), where d is x - mean(x).
void find_layer_normalization(Graph& graph, NodeId id, const Facts& /*facts*/) {
  const Node& node = graph[id];
  if (!node.applies(Function::Div) || !graph[node.inputs[0]].applies(Function::Sub) ||
      !graph[node.inputs[1]].applies(Function::Sqrt)) {
    return;
  }
  const NodeId centred = node.inputs[0];
  const NodeId x = graph[centred].inputs[0];
  const Node& mean = graph[graph[centred].inputs[1]];
  const auto sum = with_number(graph, graph[node.inputs[1]].inputs[0], Function::Add);
  if (!sum || !reduces(mean, Reduction::Mean) || mean.inputs[0] != x ||
      graph[x].shape != node.shape) {
    return;
  }
  const Node& variance = graph[sum->source];
  const int axis = mean.as<Reduce>()->axis;
  if (reduces(variance, Reduction::Mean) && variance.shape == mean.shape &&
      is_square_of(graph, graph[variance.inputs[0]], centred)) {
    make_normalize(graph, id, x, {Normalize::Kind::Layer, axis, static_cast<float>(sum->number)});
  }
}

/// x / max(length(x), epsilon)
void find_unit_length(Graph& graph, NodeId id, const Facts& /*facts*/) {
  if (!graph[id].applies(Function::Div)) {
    return;
  }
  const NodeId x = graph[id].inputs[0];
  NodeId divisor = graph[id].inputs[1];
  if (graph[divisor].as<Expand>()) {
    divisor = graph[divisor].inputs[0];
  }
  const auto [length, epsilon] =
      with_number(graph, divisor, Function::Max).value_or(WithNumber{divisor, 0});
  if (reduces(graph[length], Reduction::Norm) && graph[length].inputs[0] == x &&
      graph[x].shape == graph[id].shape) {
    const int axis = graph[length].as<Reduce>()->axis;
    make_normalize(graph, id, x, {Normalize::Kind::Length, axis, static_cast<float>(epsilon)});
  }
}

/// A softmax over channels and a 1x1 convolution to one channel, which is how YOLO heads turn
/// bins into a distance. As one operation it reads the bins once, and keeps them in FP32.
void find_expectation(Graph& graph, NodeId id, const Facts& facts) {
  Node& node = graph[id];
  if (!is_bare_convolution(node) || *node.as<Convolve>() != Convolve{} || node.shape[1] != 1 ||
      graph.elements(node.inputs[Convolve::Bias]).front() != 0) {
    return;
  }
  NodeId source = node.inputs[Convolve::Image];
  int axis = 1;
  while (facts.uses[source] == 1 && graph[source].as<Transpose>()) {
    axis = graph[source].as<Transpose>()->order[axis];
    source = graph[source].inputs[0];
  }
  const auto* softmax = graph[source].as<Softmax>();
  if (facts.uses[source] == 1 && softmax != nullptr && softmax->axis == axis) {
    graph[source].operation = Reshape{};
    node.operation = Expectation{1};
    node.inputs.pop_back();
  }
}

}  // namespace zerohop::native
