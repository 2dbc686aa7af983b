#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <type_traits>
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

  /// A node that calls `function(sample)` or `function(sample, context)` on each sample, and passes
  /// it on unless that returns false. Each run gets a copy of `function`.
  template <std::copy_constructible Function>
  Graph& add(Contract contract, Function function) {
    return append(
        std::move(contract),
        [kept = std::move(function)](Sample& sample, NodeContext& context) mutable -> bool {
          const auto call = [&] {
            if constexpr (std::invocable<Function&, Sample&, NodeContext&>) {
              return kept(sample, context);
            } else {
              return kept(sample);
            }
          };
          if constexpr (std::is_void_v<decltype(call())>) {
            call();
            return true;
          } else {
            return call();
          }
        });
  }

  Graph& add(const Graph& fragment);

  /// Checks the graph, opens its nodes and starts them.
  [[nodiscard]] Run build(const RunOptions& options = {}) const;

 private:
  friend struct GraphInternals;
  using NodeFactory = std::function<std::unique_ptr<Node>()>;

  Graph& append(NodeFactory factory);
  Graph& append(Contract contract, std::function<bool(Sample&, NodeContext&)> keep);

  std::vector<NodeFactory> factories_;
};

}  // namespace zerohop
