#include "tally.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace zerohop::cli {
namespace {

Contract contract_for(const Job& job) {
  Contract contract{.name = "count", .needs_objects = Need::IfPresent};
  if (!job.pipeline.empty()) {
    contract.reads = {job.pipeline};
  }
  contract.reads.insert(contract.reads.end(), job.label_files.begin(), job.label_files.end());
  for (const std::filesystem::path& path : {job.report, job.saved_pipeline}) {
    if (!path.empty()) {
      contract.writes.push_back(path);
    }
  }
  return contract;
}

}  // namespace

std::string end_of(const Graph& graph) {
  const std::vector<NodeInfo> nodes = graph.nodes();
  // A mosaic's frames are not the inputs'.
  if (const auto mosaic = std::ranges::find(nodes, nodes::Mosaic::kType, &NodeInfo::type);
      mosaic != nodes.end() && !mosaic->inputs.empty()) {
    return mosaic->inputs.front();
  }
  // Nothing may follow an Output node.
  const NodeInfo& last = nodes.back();
  const bool is_output = last.type == nodes::Output::kType && !last.inputs.empty();
  std::string end = is_output ? last.inputs.front() : last.name;

  std::set<std::string> before_end{end};
  for (std::size_t known = 0; known < before_end.size();) {
    known = before_end.size();
    for (const NodeInfo& node : std::views::reverse(nodes)) {
      if (before_end.contains(node.name)) {
        before_end.insert(node.inputs.begin(), node.inputs.end());
      }
    }
  }
  // A reader of objects beside a tracker would cost it its weak boxes.
  for (const NodeInfo& node : std::views::reverse(nodes)) {
    if (node.type == nodes::Track::kType && !before_end.contains(node.name)) {
      return node.name;
    }
  }
  return end;
}

Graph with_tally(Graph graph, const Job& job, std::int64_t& objects) {
  const Graph tally(contract_for(job),
                    [&objects](const Sample& sample) { objects += std::ssize(sample.objects()); });
  if (graph.nodes().empty()) {
    return graph;
  }
  const std::string name = Graph(graph).add(tally).nodes().back().name;
  return graph.insert(name, tally).connect(end_of(job.graph), name);
}

// A node that could not be made has not said what it reads. No input but a pipeline is JSON.
bool are_own_files_safe(const Job& job) {
  const auto is_json = [](const std::filesystem::path& path) {
    return path.extension() == ".json";
  };
  if (!std::ranges::all_of(contract_for(job).writes, is_json)) {
    return false;
  }
  std::int64_t unused = 0;
  const Graph graph = with_tally(job.graph, job, unused);
  const std::vector<NodeInfo> nodes = graph.nodes();
  return !nodes.empty() && std::ranges::none_of(graph.validate(), [&](const Error& problem) {
    return problem.node() == nodes.back().name && problem.code().starts_with("io.");
  });
}

}  // namespace zerohop::cli
