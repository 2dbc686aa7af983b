#include "engine/node_order.hpp"

#include <map>
#include <queue>
#include <set>
#include <string>

#include <onnx/onnx_pb.h>

#include "core/files.hpp"

namespace zerohop {
namespace {

/// For each node, those that make its inputs.
std::vector<std::set<int>> find_sources(const onnx::GraphProto& graph,
                                        const std::map<std::string, int>& makers) {
  std::vector<std::set<int>> sources;
  for (const onnx::NodeProto& node : graph.node()) {
    std::set<int>& own = sources.emplace_back();
    for (const std::string& input : node.input()) {
      if (makers.contains(input)) {
        own.insert(makers.at(input));
      }
    }
  }
  return sources;
}

std::set<int> with_all_sources(std::vector<int> nodes, const std::vector<std::set<int>>& sources) {
  std::set<int> found;
  while (!nodes.empty()) {
    const int node = nodes.back();
    nodes.pop_back();
    if (found.insert(node).second) {
      nodes.insert(nodes.end(), sources[node].begin(), sources[node].end());
    }
  }
  return found;
}

/// As near to the order that they have as can be. Nodes in or after a cycle are left out.
std::vector<int> sources_first(const std::set<int>& nodes, std::vector<std::set<int>> sources) {
  std::vector<std::vector<int>> readers(sources.size());
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (const int node : nodes) {
    for (const int source : sources[node]) {
      readers[source].push_back(node);
    }
    if (sources[node].empty()) {
      ready.push(node);
    }
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const int reader : readers[order.back()]) {
      sources[reader].erase(order.back());
      if (sources[reader].empty()) {
        ready.push(reader);
      }
    }
  }
  return order;
}

}  // namespace

std::vector<int> needed_nodes_in_order(const onnx::GraphProto& graph,
                                       const std::filesystem::path& path) {
  std::map<std::string, int> makers;
  for (int index = 0; index < graph.node_size(); ++index) {
    for (const std::string& output : graph.node(index).output()) {
      makers[output] = index;
    }
  }
  makers.erase("");
  std::vector<int> last;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    if (makers.contains(output.name())) {
      last.push_back(makers[output.name()]);
    }
  }

  const std::vector<std::set<int>> sources = find_sources(graph, makers);
  const std::set<int> needed = with_all_sources(last, sources);
  std::vector<int> order = sources_first(needed, sources);
  if (order.size() != needed.size()) {
    throw Error("model.invalid", quoted(path) + " has nodes that wait for each other",
                "export it again");
  }
  return order;
}

}  // namespace zerohop
