#pragma once

#include <string>
#include <vector>

#include "zerohop/graph.hpp"

namespace zerohop {

/// The parts of a Graph that the runtime uses.
struct GraphInternals {
  using Entry = Graph::Entry;

  static const std::vector<Entry>& entries(const Graph& graph) { return graph.entries_; }
  static std::vector<Entry>& entries(Graph& graph) { return graph.entries_; }

  /// The nodes' indices, each after those of its inputs and otherwise as they were added. Nodes on
  /// or after a cycle are left out.
  static std::vector<int> in_flow_order(const Graph& graph);
};

inline Error bad_graph(const std::string& cause, const std::string& remedy) {
  return {"misconfig.graph", cause, remedy};
}

/// The error for a name that is not among `names`. `what` is such as "node".
Error unknown_name(std::string_view what, std::string_view name,
                   const std::vector<std::string_view>& names);

/// The pipeline file for an error's report. Unlike Graph::to_json, it marks what it cannot save.
std::string reproduction_of(const Graph& graph, const RunOptions& options);

}  // namespace zerohop
