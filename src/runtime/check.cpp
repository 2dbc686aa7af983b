#include "runtime/check.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/files.hpp"
#include "core/options.hpp"
#include "runtime/cargo.hpp"
#include "runtime/graph_internals.hpp"

namespace zerohop {
namespace {

constexpr int kDeepestQueue = 4096;
constexpr int kMostKept = 4096;
constexpr int kMostObjects = 1 << 20;
constexpr double kLongestTimeout = 1e9;

template <class Description>
std::optional<Description> described_as(const GraphInternals::Entry& entry) {
  const auto* const description = std::any_cast<Description>(&entry.description);
  return description != nullptr ? std::optional(*description) : std::nullopt;
}

void check_inputs(const Flow& flow, const FlowNode& node) {
  const std::size_t count = node.inputs.size();
  if (node.contract.role == Role::Source) {
    if (count > 0) {
      throw bad_graph(fmt::format("the source '{}' follows another node", node.name),
                      "give all inputs to one source, or add it with Graph::insert");
    }
    return;
  }
  if (count == 0) {
    throw bad_graph(fmt::format("nothing feeds '{}', and it is no source", node.name),
                    "put a source such as nodes::VideoInput before it, or connect it");
  }
  if ((count > 1) != node.join.has_value()) {
    throw bad_graph(fmt::format("'{}' has {} input{}", node.name, count, count == 1 ? "" : "s"),
                    node.join ? "connect another to it" : "bring them together in a nodes::Join")
        .with_values(std::to_string(count), node.join ? "2 or more" : "1");
  }
  for (const FlowInput& input : node.inputs) {
    if (flow[input.node].contract.role == Role::Output) {
      throw bad_graph(fmt::format("'{}' is followed by '{}'", flow[input.node].name, node.name),
                      "end the branch with it, and begin another with Graph::insert");
    }
  }
}

void check_pairing(const Flow& flow, const FlowNode& join) {
  const std::set<std::string>& first = flow[join.inputs.front().node].sources;
  for (const FlowInput& input : join.inputs) {
    const std::set<std::string>& other = flow[input.node].sources;
    if (other != first && (other.size() > 1 || first.size() > 1)) {
      throw bad_graph(fmt::format("'{}' cannot pair the streams of {} with those of {}", join.name,
                                  fmt::join(first, " and "), fmt::join(other, " and ")),
                      "give its inputs the same sources, or one source each");
    }
  }
}

// A Latest join changes the order of streams. A join that waited for such a branch beside another
// from the same fork would hold the buffers that it is waiting for.
void check_branches(const Flow& flow, const FlowNode& join) {
  for (const FlowInput& input : join.inputs) {
    const std::vector<bool> feeds_input = upstream_of(flow, input.node);
    for (int latest = 0; latest < std::ssize(flow); ++latest) {
      if (feeds_input[latest] || !flow[latest].keeps_latest()) {
        continue;
      }
      const std::vector<bool> feeds_latest = upstream_of(flow, latest);
      const bool shares_fork = std::ranges::any_of(std::views::iota(0, latest), [&](int node) {
        return feeds_latest[node] && feeds_input[node];
      });
      const auto follows_latest = [&](const FlowInput& other) -> bool {
        return upstream_of(flow, other.node)[latest];
      };
      if (shares_fork && std::ranges::any_of(join.inputs, follows_latest)) {
        throw bad_graph(fmt::format("'{}' waits for frames that '{}' may drop on one branch alone",
                                    join.name, flow[latest].name),
                        "put the Latest join before the fork");
      }
    }
  }
}

const char* remedy_for(const Item& item) {
  switch (item.kind) {
    case Item::Kind::Image:
      return "begin the graph with nodes::VideoInput, or decode packets first";
    case Item::Kind::Objects:
      return "add a model's graph before it";
    case Item::Kind::Packet:
      return "push or encode packets, and put no VideoRate or Latest join between";
    case Item::Kind::Tensor:
      break;
  }
  return "list it in gives_tensors of a node before it";
}

void check_needs(const FlowNode& node, const Cargo& arriving) {
  std::vector<std::string> present;
  for (const auto& [item, supply] : arriving) {
    present.push_back(to_string(item));
  }
  for (const auto& [item, need] : needs_of(node.contract)) {
    const auto supply = arriving.find(item);
    if (need == Need::Yes && (supply == arriving.end() || !supply->second.is_certain)) {
      const char* const lack = supply == arriving.end() ? "no node before it gives any"
                                                        : "only some inputs of a join give any";
      throw bad_graph(fmt::format("'{}' needs {}, and {}", node.name, to_string(item), lack),
                      remedy_for(item))
          .with_values(present.empty() ? "nothing" : fmt::format("{}", fmt::join(present, ", ")),
                       to_string(item));
    }
  }
}

class Checker {
 public:
  CheckedGraph check(const Graph& graph, const RunOptions& options) && {
    check_options(options);
    make_nodes(graph);
    fit_nodes();
    guard_paths(options);
    return std::move(result_);
  }

 private:
  /// False if the check found a problem, which is then noted.
  template <class Check>
  bool passes(const std::string& node, const Check& check) {
    try {
      check();
      return true;
    } catch (...) {
      result_.problems.push_back(current_error(node));
      return false;
    }
  }

  void check_options(const RunOptions& options) {
    using Seconds = std::chrono::duration<double>;
    passes("",
           [&] { require_within("the batch size", options.batch.value_or(1), 1, kLargestBatch); });
    passes("", [&] { require_within("the queue depth", options.queue_depth, 1, kDeepestQueue); });
    passes("", [&] {
      require_within("the batch timeout in seconds", Seconds(options.batch_timeout).count(), 0.0,
                     kLongestTimeout);
    });
    passes("", [&] {
      require_within("the stall timeout in seconds", Seconds(options.stall_timeout).count(), 0.01,
                     kLongestTimeout);
    });
  }

  void make_nodes(const Graph& graph) {
    const auto& entries = GraphInternals::entries(graph);
    if (entries.empty()) {
      result_.problems.push_back(
          bad_graph("the graph has no source, nor any other node", "add nodes::VideoInput first"));
    }
    std::vector<int> place_of(entries.size());
    for (const int index : GraphInternals::in_flow_order(graph)) {
      const GraphInternals::Entry& entry = entries[index];
      place_of[index] = static_cast<int>(result_.flow.size());
      FlowNode& node = result_.flow.emplace_back(entry.name, entry.type);
      node.join = described_as<nodes::Join>(entry);
      node.output = described_as<nodes::Output>(entry);
      for (const int input : entry.inputs) {
        node.inputs.push_back({place_of[input]});
      }
      is_sound_.push_back(passes(node.name, [&] {
        node.node = entry.make();
        if (!node.node) {
          throw Error("misconfig.node", fmt::format("'{}' was made as null", node.name),
                      "return a node from make");
        }
        node.contract = node.node->contract();
      }));
    }
  }

  void fit_nodes() {
    Flow& flow = result_.flow;
    const std::vector<std::vector<int>> readers = readers_in(flow);
    for (int index = 0; index < std::ssize(flow); ++index) {
      const FlowNode& node = flow[index];
      const bool is_placed =
          is_sound_[index] && passes(node.name, [&] {
            check_inputs(flow, node);
            if (node.inputs.empty() && readers[index].empty()) {
              throw bad_graph(fmt::format("the source '{}' has nothing else after it", node.name),
                              "add nodes::Output or a writer");
            }
          });
      // What reaches a node is unknown after a fault, and a guess would report false problems.
      const auto is_sound = [&](const FlowInput& input) -> bool { return is_sound_[input.node]; };
      is_sound_[index] = is_placed && std::ranges::all_of(node.inputs, is_sound) && fit_node(index);
    }
  }

  bool fit_node(int index) {
    Flow& flow = result_.flow;
    FlowNode& node = flow[index];
    Cargo arriving;
    const bool is_fitted = passes(node.name, [&] {
      if (node.join && !node.keeps_latest()) {
        check_branches(flow, node);
      }
      if (node.merges()) {
        check_pairing(flow, node);
      }
      arriving = arriving_at(flow, index);
      node.node->fit(tensors_in(arriving), node.contract);
      require_within("the number of samples kept", node.contract.keeps, 0, kMostKept);
      require_within("the most objects", node.contract.max_objects.value_or(0), 0, kMostObjects);
    });
    if (is_fitted) {
      passes(node.name, [&] { check_needs(node, arriving); });
      settle(flow, index, std::move(arriving), {});
    }
    return is_fitted;
  }

  void guard_paths(const RunOptions& options) {
    std::vector<std::filesystem::path> inputs;
    for (const FlowNode& node : result_.flow) {
      for (const std::filesystem::path& input : node.contract.reads) {
        if (passes(node.name, [&] { require_readable(input); })) {
          inputs.push_back(input);
        }
      }
    }
    if (!passes("", [&] { result_.paths = std::make_unique<PathGuard>(inputs); })) {
      return;
    }
    for (const FlowNode& node : result_.flow) {
      for (const std::filesystem::path& output : node.contract.writes) {
        passes(node.name, [&] { result_.paths->claim(output); });
      }
    }
    if (!options.trace.empty()) {
      passes("", [&] { result_.paths->claim(options.trace); });
    }
  }

  CheckedGraph result_;
  /// By node: what leaves it is known.
  std::vector<bool> is_sound_;
};

}  // namespace

CheckedGraph check(const Graph& graph, const RunOptions& options) {
  return Checker().check(graph, options);
}

}  // namespace zerohop
