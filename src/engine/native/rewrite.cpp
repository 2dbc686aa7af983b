#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "engine/native/passes.hpp"

// Each rule looks at one node and may replace it with an equal one. It copies what it needs of
// other nodes first, because adding to the graph moves them.

namespace zerohop::native {
namespace {

using Uses = std::vector<int>;

bool applies(const Node& node, Function function) {
  return node.as<Elementwise>() != nullptr && node.as<Elementwise>()->function == function;
}

bool is_convolution_without_residual(const Node& node) {
  return node.as<Convolve>() != nullptr && node.inputs.size() == Convolve::Residual;
}

bool is_bare_convolution(const Node& node) {
  return is_convolution_without_residual(node) && node.as<Convolve>()->activation == Function::Copy;
}

/// x * sigmoid(x)
void find_silu(Graph& graph, NodeId id, const Uses& /*uses*/) {
  Node& node = graph[id];
  for (int side = 0; side < 2 && applies(node, Function::Mul); ++side) {
    const NodeId x = node.inputs[side];
    const Node& gate = graph[node.inputs[1 - side]];
    if (applies(gate, Function::Sigmoid) && gate.inputs[0] == x) {
      node.operation = Elementwise{Function::Silu};
      node.inputs = {x};
    }
  }
}

/// A softmax over channels and a 1x1 convolution to one channel, which is how YOLO heads turn
/// bins into a distance. As one operation it reads the bins once, and keeps them in FP32.
void find_expectation(Graph& graph, NodeId id, const Uses& uses) {
  Node& node = graph[id];
  if (!is_bare_convolution(node) || *node.as<Convolve>() != Convolve{} || node.shape[1] != 1 ||
      graph.elements(node.inputs[Convolve::Bias]).front() != 0) {
    return;
  }
  NodeId source = node.inputs[Convolve::Image];
  int axis = 1;
  while (uses[source] == 1 && graph[source].as<Transpose>()) {
    axis = graph[source].as<Transpose>()->order[axis];
    source = graph[source].inputs[0];
  }
  const auto* softmax = graph[source].as<Softmax>();
  if (uses[source] == 1 && softmax != nullptr && softmax->axis == axis) {
    graph[source].operation = Reshape{};
    node.operation = Expectation{1};
    node.inputs.pop_back();
  }
}

void fuse_activation(Graph& graph, NodeId id, const Uses& uses) {
  const auto* elementwise = graph[id].as<Elementwise>();
  if (elementwise == nullptr || !is_activation(elementwise->function)) {
    return;
  }
  const NodeId source = graph[id].inputs[0];
  if (uses[source] == 1 && is_bare_convolution(graph[source])) {
    Node fused = graph[source];
    std::get<Convolve>(fused.operation).activation = elementwise->function;
    graph[id] = std::move(fused);
  }
}

void fuse_residual(Graph& graph, NodeId id, const Uses& uses) {
  for (int side = 0; side < 2 && applies(graph[id], Function::Add); ++side) {
    const NodeId source = graph[id].inputs[1 - side];
    const NodeId other = graph[id].inputs[side];
    if (uses[source] == 1 && is_convolution_without_residual(graph[source]) &&
        graph[other].shape == graph[source].shape && !graph[other].as<Constant>()) {
      graph[id] = graph[source];
      graph[id].inputs.push_back(other);
    }
  }
}

void fuse_rectified_sum(Graph& graph, NodeId id, const Uses& uses) {
  if (!applies(graph[id], Function::Relu)) {
    return;
  }
  const NodeId source = graph[id].inputs[0];
  if (uses[source] == 1 && graph[source].as<Convolve>() &&
      !is_convolution_without_residual(graph[source])) {
    graph[id] = graph[source];
    std::get<Convolve>(graph[id].operation).rectifies_sum = true;
  }
}

/// Every second row and column of an image, from row y and column x on.
struct Phase {
  NodeId image = 0;
  std::int64_t y = 0;
  std::int64_t x = 0;
};

std::optional<Phase> phase_of(const Graph& graph, NodeId id) {
  std::array<std::int64_t, 4> starts{};
  std::array<std::int64_t, 4> steps{1, 1, 1, 1};
  const Shape shape = graph[id].shape;
  while (const auto* slice = graph[id].as<Slice>()) {
    starts[slice->axis] = slice->start + starts[slice->axis] * slice->step;
    steps[slice->axis] *= slice->step;
    id = graph[id].inputs[0];
  }
  if (steps != std::array<std::int64_t, 4>{1, 1, 2, 2} ||
      graph[id].shape != Shape{1, shape[1], 2 * shape[2], 2 * shape[3]}) {
    return std::nullopt;
  }
  return Phase{id, starts[2], starts[3]};
}

Sweep doubled(const Sweep& sweep) {
  return {2 * sweep.size, 2 * sweep.stride, 1, 2 * sweep.pad_before, 2 * sweep.pad_after};
}

/// YOLOX's Focus stem stacks an image's phases as channels and convolves them. That equals one
/// convolution of the image itself, with a window and a stride twice as large.
void fold_focus(Graph& graph, NodeId id, const Uses& /*uses*/) {
  const Node node = graph[id];
  const auto* convolve = node.as<Convolve>();
  if (convolve == nullptr || convolve->groups != 1 ||
      convolve->window.y.dilation * convolve->window.x.dilation != 1) {
    return;
  }
  const Node& stack = graph[node.inputs[Convolve::Image]];
  if (!stack.as<Concat>() || stack.as<Concat>()->axis != 1) {
    return;
  }
  std::vector<Phase> phases;
  for (const NodeId part : stack.inputs) {
    const std::optional<Phase> phase = phase_of(graph, part);
    if (!phase || (!phases.empty() && phase->image != phases.front().image)) {
      return;
    }
    phases.push_back(*phase);
  }

  const NodeId image = phases.front().image;
  const std::int64_t channels = graph[image].shape[1];
  const Shape narrow = graph[node.inputs[Convolve::Weights]].shape;
  const std::vector<double>& weights = graph.elements(node.inputs[Convolve::Weights]);
  const Shape wide{narrow[0], channels, 2 * narrow[2], 2 * narrow[3]};
  std::vector<double> spread(wide.elements());
  for (int part = 0; part < std::ssize(phases); ++part) {
    const Layout rows = sliced(row_major(wide), 2, phases[part].y, narrow[2], 2);
    const auto to = offsets_of(sliced(rows, 3, phases[part].x, narrow[3], 2));
    const auto from = offsets_of(sliced(row_major(narrow), 1, part * channels, channels));
    for (std::size_t index = 0; index < to.size(); ++index) {
      spread[to[index]] += weights[from[index]];
    }
  }
  const NodeId new_weights = graph.add({node.name, Constant(std::move(spread)), {}, wide});
  graph[id].inputs[Convolve::Image] = image;
  graph[id].inputs[Convolve::Weights] = new_weights;
  std::get<Convolve>(graph[id].operation).window = {doubled(convolve->window.y),
                                                    doubled(convolve->window.x)};
}

/// Whether the node is a convolution whose result could as well be some channels of a wider one.
bool may_share(const Graph& graph, NodeId id, const Uses& uses) {
  const Node& node = graph[id];
  const auto convolves_it = [&](const Node& user) {
    return user.as<Convolve>() != nullptr && user.inputs[Convolve::Image] == id;
  };
  return is_convolution_without_residual(node) && node.as<Convolve>()->groups == 1 &&
         node.shape[1] % kChannelGroup == 0 &&
         std::ranges::count_if(graph.nodes, convolves_it) == uses[id];
}

NodeId stack_constants(Graph& graph, NodeId first, NodeId second) {
  Shape shape = graph[first].shape;
  shape[0] += graph[second].shape[0];
  return graph.add({graph[first].name, Concat{0}, {first, second}, shape});
}

/// Two like convolutions of one image, such as the first of a head's box and class branches,
/// become one that reads it once.
void merge_siblings(Graph& graph, NodeId id, const Uses& uses) {
  if (!may_share(graph, id, uses)) {
    return;
  }
  const Node first = graph[id];
  for (NodeId other = id + 1; other < std::ssize(uses); ++other) {
    if (!graph[other].as<Convolve>() || graph[other].inputs[0] != first.inputs[0] ||
        *graph[other].as<Convolve>() != *first.as<Convolve>() || !may_share(graph, other, uses)) {
      continue;
    }
    const Node second = graph[other];
    Node both = first;
    both.name += " + " + second.name;
    both.shape[1] += second.shape[1];
    for (const int operand : {Convolve::Weights, Convolve::Bias}) {
      both.inputs[operand] = stack_constants(graph, first.inputs[operand], second.inputs[operand]);
    }
    const NodeId merged = graph.add(std::move(both));
    graph[id] = {first.name, Slice{1, 0}, {merged}, first.shape};
    graph[other] = {second.name, Slice{1, first.shape[1]}, {merged}, second.shape};
    return;
  }
}

}  // namespace

void rewrite(Graph& graph) {
  for (const auto rule : {find_silu, find_expectation, fuse_activation, fuse_residual,
                          fuse_rectified_sum, fold_focus, merge_siblings}) {
    const Uses uses = graph.count_uses();
    for (NodeId id = 0; id < std::ssize(uses); ++id) {
      rule(graph, id, uses);
    }
    graph.tidy();
  }
}

}  // namespace zerohop::native
