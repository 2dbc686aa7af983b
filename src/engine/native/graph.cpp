#include "engine/native/graph.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/native/folding.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop::native {

Constant::Constant(std::vector<double> values, std::optional<DataType> stored)
    : Constant(std::move(values), stored && !is_floating(*stored)) {
  type = stored;
}

Transpose matrix_transpose(int rank) {
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[rank - 2], order[rank - 1]);
  return {order};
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

bool Graph::holds_integers(NodeId id) const {
  const auto* constant = nodes[id].as<Constant>();
  return constant != nullptr ? constant->integer : nodes[id].integer_bound.has_value();
}

NodeId Graph::add(Node node) {
  node.integer_bound = bound_integers(*this, node);
  if (std::optional<Constant> value = fold(*this, node)) {
    node = {std::move(node.name), std::move(*value), {}, node.shape};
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

  for (Node& node : nodes) {
    while (node.as<Reshape>() && nodes[node.inputs[0]].as<Reshape>()) {
      node.inputs = nodes[node.inputs[0]].inputs;
    }
  }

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
      if (node.as<Reshape>() && ordered[node.inputs[0]].shape == node.shape) {
        new_ids[id] = node.inputs[0];
      } else {
        new_ids[id] = static_cast<NodeId>(ordered.size());
        ordered.push_back(std::move(node));
      }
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
