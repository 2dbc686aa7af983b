#pragma once

#include <any>
#include <concepts>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "zerohop/node.hpp"
#include "zerohop/plan.hpp"
#include "zerohop/run.hpp"

namespace zerohop {

/// Options from which each run makes a node of its own, as those in zerohop::nodes are.
template <class T>
concept NodeDescription = requires(const T& description) {
  { T::kType } -> std::convertible_to<std::string_view>;
  { description.make() } -> std::convertible_to<std::unique_ptr<Node>>;
} && std::copy_constructible<T>;

struct NodeInfo {
  /// No other node of the graph has it.
  std::string name;
  /// Its description's `kType`, or "custom".
  std::string type;
  /// The nodes that feed it, in the order in which they were connected.
  std::vector<std::string> inputs;
};

enum class Notation { Text, Dot, Mermaid };

/// A description of work. It holds no running state, so it can be copied and built many times.
///
/// A node converts to a graph of that one node, so each function that takes a fragment takes a
/// node too. An edit that throws leaves the graph as it was.
class Graph {
 public:
  Graph() = default;

  template <NodeDescription Description>
  Graph(const Description& description)
      : Graph(
            std::string(Description::kType), std::string(Description::kType),
            [description] { return description.make(); }, description) {}

  /// Each run gets a copy of `node`.
  template <std::derived_from<Node> UserNode>
    requires std::copy_constructible<UserNode>
  Graph(const UserNode& node)
      : Graph(node.contract().name, "custom", [node] { return std::make_unique<UserNode>(node); },
              {}) {}

  /// A node that calls `function(sample)` or `function(sample, context)` on each sample, and passes
  /// it on unless that returns false. Each run gets a copy of `function`.
  template <std::copy_constructible Function>
  Graph(Contract contract, Function function)
      : Graph(of_filter(std::move(contract), as_filter(std::move(function)))) {}

  /// Appends a fragment, and feeds its first node from the node that was added last.
  Graph& add(const Graph& fragment);
  /// The same, with a name for it. In a fragment of several nodes, each becomes `name/node`.
  Graph& add(std::string_view name, const Graph& fragment);
  template <std::copy_constructible Function>
  Graph& add(Contract contract, Function function) {
    return add(Graph(std::move(contract), std::move(function)));
  }

  /// Appends a fragment that nothing feeds yet: another source, or the start of a branch.
  Graph& insert(std::string_view name, const Graph& fragment);
  /// Feeds `to` from `from`. A fragment's name means its last node in `from`, and its first in
  /// `to`. A node may feed many, which share its data; only nodes::Join takes several inputs.
  Graph& connect(std::string_view from, std::string_view to);

  /// In the order in which they were added.
  std::vector<NodeInfo> nodes() const;
  std::string describe(Notation notation = Notation::Text) const;

  /// What the functions below use when they are given no options. They are saved with the graph.
  const RunOptions& options() const { return options_; }
  Graph& set_options(const RunOptions& options);

  /// Every problem that can be found without a device, causes before their effects. It opens no
  /// node and starts nothing.
  std::vector<Error> validate() const { return validate(options_); }
  std::vector<Error> validate(const RunOptions& options) const;

  /// It opens no node, and a GPU that the options name need not be there.
  ExecutionPlan execution_plan() const { return execution_plan(options_); }
  ExecutionPlan execution_plan(const RunOptions& options) const;

  /// Checks the graph, opens its nodes and starts them.
  [[nodiscard]] Run build() const { return build(options_); }
  [[nodiscard]] Run build(const RunOptions& options) const;

  /// Builds it, pushes `inputs` with none dropped, and returns copies of all its results once it
  /// has ended. Any error of the run is thrown instead; iterate to keep the results beside one.
  std::vector<Sample> run(std::vector<Payload> inputs = {}) const;

  /// As docs/pipelines.md defines it. Users' own nodes cannot be saved.
  std::string to_json() const;
  static Graph from_json(std::string_view text);
  void save(const std::filesystem::path& path) const;
  static Graph load(const std::filesystem::path& path);

 private:
  friend struct GraphInternals;
  using Factory = std::function<std::unique_ptr<Node>()>;
  using Filter = std::function<bool(Sample&, NodeContext&)>;

  struct Entry {
    std::string name;
    /// The user chose the name. Other names give way, by taking a number.
    bool is_named = false;
    std::string type;
    Factory make;
    std::any description;
    std::vector<int> inputs;
  };

  Graph(std::string name, std::string type, Factory make, std::any description);
  static Graph of_filter(Contract contract, Filter filter);

  template <class Function>
  static Filter as_filter(Function function) {
    return [kept = std::move(function)](Sample& sample, NodeContext& context) mutable -> bool {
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
    };
  }

  std::vector<Entry> entries_;
  RunOptions options_;
};

}  // namespace zerohop
