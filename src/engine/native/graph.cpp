#include "engine/native/graph.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/onnx_types.hpp"

namespace zerohop::native {
namespace {

std::vector<double> read(const std::vector<double>& elements, const Layout& layout) {
  std::vector<double> values;
  values.reserve(layout.shape.elements());
  for (const std::int64_t offset : offsets_of(layout)) {
    values.push_back(elements[offset]);
  }
  return values;
}

std::vector<double> fold_elementwise(const Graph& graph, const Node& node, bool integer) {
  const auto operand = [&](NodeId id) {
    return read(graph.elements(id), broadcast(row_major(graph[id].shape), node.shape));
  };
  std::vector<double> values = operand(node.inputs.front());
  const std::vector<double> others = operand(node.inputs.back());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const double value = evaluate(node.as<Elementwise>()->function, values[index], others[index]);
    values[index] = integer ? std::trunc(value) : value;
  }
  return values;
}

std::vector<double> fold_concat(const Graph& graph, const Node& node) {
  const int axis = node.as<Concat>()->axis;
  std::vector<double> values(node.shape.elements());
  std::int64_t start = 0;
  for (const NodeId input : node.inputs) {
    const std::int64_t count = graph[input].shape[axis];
    auto element = graph.elements(input).begin();
    for (const std::int64_t offset :
         offsets_of(sliced(row_major(node.shape), axis, start, count))) {
      values[offset] = *element++;
    }
    start += count;
  }
  return values;
}

std::optional<Constant> fold(const Graph& graph, const Node& node) {
  const auto is_constant = [&](NodeId id) { return graph[id].as<Constant>() != nullptr; };
  if (node.inputs.empty() || !std::ranges::all_of(node.inputs, is_constant)) {
    return std::nullopt;
  }
  const Node& first = graph[node.inputs.front()];
  const Constant& constant = *first.as<Constant>();
  if (node.as<Reshape>()) {
    return constant;
  }
  if (node.as<Elementwise>()) {
    return Constant(fold_elementwise(graph, node, constant.integer), constant.integer);
  }
  if (node.as<Concat>()) {
    return Constant(fold_concat(graph, node), constant.integer);
  }
  if (const std::optional<Layout> view = view_through(node, row_major(first.shape))) {
    return Constant(read(*constant.elements, *view), constant.integer);
  }
  return std::nullopt;
}

}  // namespace

Constant::Constant(std::vector<double> values, std::optional<DataType> stored)
    : Constant(std::move(values), stored && !is_floating(*stored)) {
  type = stored;
}

std::optional<Layout> view_through(const Node& node, const Layout& input) {
  if (node.as<Reshape>()) {
    return reshaped(input, node.shape);
  }
  if (node.as<Expand>()) {
    return broadcast(input, node.shape);
  }
  if (const auto* transpose = node.as<Transpose>()) {
    return transposed(input, transpose->order);
  }
  if (const auto* slice = node.as<Slice>()) {
    return sliced(input, slice->axis, slice->start, node.shape[slice->axis], slice->step);
  }
  return std::nullopt;
}

NodeId Graph::add(Node node) {
  if (std::optional<Constant> value = fold(*this, node)) {
    node.operation = std::move(*value);
    node.inputs.clear();
  }
  nodes.push_back(std::move(node));
  return size() - 1;
}

void Graph::tidy() {
  constexpr NodeId kUnplaced = -1;
  std::vector<NodeId> new_ids(nodes.size(), kUnplaced);
  const auto renumber = [&](std::vector<NodeId>& ids) {
    std::ranges::transform(ids, ids.begin(), [&](NodeId id) { return new_ids[id]; });
  };
  const auto is_unplaced = [&](NodeId id) { return new_ids[id] == kUnplaced; };

  std::vector<Node> ordered;
  std::vector<NodeId> pending(outputs.rbegin(), outputs.rend());
  pending.insert(pending.end(), inputs.rbegin(), inputs.rend());
  while (!pending.empty()) {
    const NodeId id = pending.back();
    Node& node = nodes[id];
    if (!is_unplaced(id)) {
      pending.pop_back();
    } else if (const auto input = std::ranges::find_if(node.inputs, is_unplaced);
               input != node.inputs.end()) {
      pending.push_back(*input);
    } else {
      renumber(node.inputs);
      new_ids[id] = static_cast<NodeId>(ordered.size());
      ordered.push_back(std::move(node));
    }
  }
  nodes = std::move(ordered);
  renumber(inputs);
  renumber(outputs);
}

std::vector<int> Graph::count_uses() const {
  std::vector<int> uses(nodes.size());
  for (const Node& node : nodes) {
    for (const NodeId input : node.inputs) {
      ++uses[input];
    }
  }
  for (const NodeId output : outputs) {
    ++uses[output];
  }
  return uses;
}

}  // namespace zerohop::native
