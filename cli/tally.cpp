#include "tally.hpp"

#include <algorithm>

namespace zerohop::cli {
namespace {

Contract contract_for(const Job& job) {
  Contract contract{.name = "count", .needs_objects = Need::IfPresent};
  if (!job.pipeline.empty()) {
    contract.reads = {job.pipeline};
  }
  for (const std::filesystem::path& path : {job.report, job.saved_pipeline}) {
    if (!path.empty()) {
      contract.writes.push_back(path);
    }
  }
  return contract;
}

}  // namespace

Graph with_tally(const Job& job, std::int64_t& objects) {
  const Graph tally(contract_for(job),
                    [&objects](const Sample& sample) { objects += std::ssize(sample.objects()); });
  const std::vector<NodeInfo> nodes = job.graph.nodes();
  Graph graph = job.graph;
  if (nodes.empty()) {
    return graph;
  }
  // Nothing may follow an Output node, so the count branches off before one.
  if (nodes.back().type != nodes::Output::kType || nodes.back().inputs.empty()) {
    return graph.add(tally);
  }
  const std::string name = Graph(graph).add(tally).nodes().back().name;
  return graph.insert(name, tally).connect(nodes.back().inputs.front(), name);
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
  const Graph graph = with_tally(job, unused);
  const std::vector<NodeInfo> nodes = graph.nodes();
  return !nodes.empty() && std::ranges::none_of(graph.validate(), [&](const Error& problem) {
    return problem.node() == nodes.back().name && problem.code().starts_with("io.");
  });
}

}  // namespace zerohop::cli
