#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "engine/native/plan.hpp"
#include "engine/native/rules.hpp"

namespace zerohop::native {
namespace {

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

/// Whether the node is a convolution whose result could as well be some channels of a wider one.
bool may_share(const Graph& graph, NodeId id, const Facts& facts) {
  const Node& node = graph[id];
  const auto convolves_it = [&](const Node& user) {
    return user.as<Convolve>() != nullptr && user.inputs[Convolve::Image] == id;
  };
  return is_convolution_without_residual(node) && node.as<Convolve>()->groups == 1 &&
         node.shape[channel_axis(node)] % kChannelGroup == 0 &&
         (node.as<Convolve>()->is_dense ||
          std::ranges::count_if(graph.nodes, convolves_it) == facts.uses[id]);
}

bool are_alike(const Node& a, const Node& b) {
  return b.as<Convolve>() != nullptr && *b.as<Convolve>() == *a.as<Convolve>() &&
         b.inputs[Convolve::Image] == a.inputs[Convolve::Image] &&
         with_extent(a.shape, channel_axis(a), 0) == with_extent(b.shape, channel_axis(b), 0);
}

/// One operand of each of the layers, as one constant.
NodeId stack_operands(Graph& graph, const std::vector<NodeId>& layers, Convolve::Operand operand) {
  const Node& first = graph[graph[layers.front()].inputs[operand]];
  Node stack{first.name, Concat{0}, {}, with_extent(first.shape, 0, 0)};
  for (const NodeId layer : layers) {
    stack.inputs.push_back(graph[layer].inputs[operand]);
    stack.shape[0] += graph[stack.inputs.back()].shape[0];
  }
  return graph.add(std::move(stack));
}

/// Whether its zeros make no difference to a pooling over this image, whose result has this shape.
bool pools_past_zeros(const Window& window, const Node& image, const Shape& shape) {
  const auto meets_image = [&](const Sweep& sweep, int axis) {
    return sweep.dilation == 1 && sweep.source(0, sweep.size - 1) >= 0 &&
           sweep.source(static_cast<int>(shape[axis]) - 1, 0) < image.shape[axis];
  };
  return is_convolution_without_residual(image) &&
         image.as<Convolve>()->activation == Function::Relu && meets_image(window.y, 2) &&
         meets_image(window.x, 3);
}

}  // namespace

/// Zeros around an image become the padding of the window that slides over it.
void fold_padding(Graph& graph, NodeId id, const Facts& /*facts*/) {
  Node& node = graph[id];
  auto* const convolve = std::get_if<Convolve>(&node.operation);
  auto* const pool = std::get_if<MaxPool>(&node.operation);
  if ((pool == nullptr && (convolve == nullptr || convolve->is_dense)) ||
      !graph[node.inputs[0]].as<Pad>()) {
    return;
  }
  const Node& padded = graph[node.inputs[0]];
  const Node& image = graph[padded.inputs[0]];
  Window& window = pool != nullptr ? pool->window : convolve->window;
  const auto widened = [&](Sweep sweep, int axis) {
    const std::int64_t before = padded.as<Pad>()->before[axis];
    sweep.pad_before += static_cast<int>(before);
    sweep.pad_after += static_cast<int>(padded.shape[axis] - image.shape[axis] - before);
    return sweep;
  };
  const Window wider{widened(window.y, 2), widened(window.x, 3)};
  if (padded.shape[1] == image.shape[1] &&
      (pool == nullptr || pools_past_zeros(wider, image, node.shape))) {
    window = wider;
    node.inputs[0] = padded.inputs[0];
  }
}

/// YOLOX's Focus stem stacks an image's phases as channels and convolves them. That equals one
/// convolution of the image itself, with a window and a stride twice as large.
void fold_focus(Graph& graph, NodeId id, const Facts& /*facts*/) {
  const Node node = graph[id];
  const auto* convolve = node.as<Convolve>();
  if (convolve == nullptr || convolve->is_dense || convolve->groups != 1 ||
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

/// Like convolutions of one image, such as the first of a head's branches or those that make
/// queries, keys and values, become one that reads it once.
void merge_siblings(Graph& graph, NodeId id, const Facts& facts) {
  if (!may_share(graph, id, facts)) {
    return;
  }
  Node whole = graph[id];
  const int axis = channel_axis(whole);
  std::vector<NodeId> siblings{id};
  for (NodeId other = id + 1; other < std::ssize(facts.uses); ++other) {
    if (are_alike(graph[id], graph[other]) && may_share(graph, other, facts)) {
      siblings.push_back(other);
      whole.name += " + " + graph[other].name;
      whole.shape[axis] += graph[other].shape[axis];
    }
  }
  if (siblings.size() == 1) {
    return;
  }
  for (const auto operand : {Convolve::Weights, Convolve::Bias}) {
    whole.inputs[operand] = stack_operands(graph, siblings, operand);
  }
  const NodeId merged = graph.add(std::move(whole));
  std::int64_t start = 0;
  for (const NodeId sibling : siblings) {
    graph[sibling].operation = Slice{axis, start};
    graph[sibling].inputs = {merged};
    start += graph[sibling].shape[axis];
  }
}

}  // namespace zerohop::native
