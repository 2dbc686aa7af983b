#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "zerohop/node.hpp"
#include "zerohop/run.hpp"

namespace zerohop {

/// Options from which each run makes a node of its own, as those in zerohop::nodes are.
template <class T>
concept NodeDescription = std::copy_constructible<T> && requires(const T& description) {
  { description.make() } -> std::convertible_to<std::unique_ptr<Node>>;
};

/// A description of work. It holds no running state, so it can be copied and built many times.
class Graph {
 public:
  /// Each of these appends to the chain.
  template <NodeDescription Description>
  Graph& add(Description description) {
    return append([kept = std::move(description)] { return kept.make(); });
  }

  /// Each run gets a copy of `node`.
  template <std::derived_from<Node> UserNode>
    requires std::copy_constructible<UserNode>
  Graph& add(UserNode node) {
    return append([kept = std::move(node)] { return std::make_unique<UserNode>(kept); });
  }

  Graph& add(const Graph& fragment);

  /// Checks the graph, opens its nodes and starts them.
  [[nodiscard]] Run build(const RunOptions& options = {}) const;

 private:
  friend struct GraphInternals;
  using NodeFactory = std::function<std::unique_ptr<Node>()>;

  Graph& append(NodeFactory factory);

  std::vector<NodeFactory> factories_;
};

}  // namespace zerohop
