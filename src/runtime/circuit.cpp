#include "runtime/circuit.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "runtime/plan.hpp"

namespace zerohop {
namespace {

using Wirings = std::vector<Stage::Wiring>;

Exit exit_for(const FlowNode& from, const FlowInput& input, Edge& edge) {
  Exit exit{.edge = &edge,
            .carries_image = input.carried.contains({Item::Kind::Image}),
            .carries_objects = input.carried.contains({Item::Kind::Objects}),
            .carries_packet = input.carried.contains({Item::Kind::Packet})};
  for (const auto* const specs : {&from.facts.tensors, &from.contract.gives_tensors}) {
    for (const TensorSpec& spec : *specs) {
      if (!input.carried.contains({Item::Kind::Tensor, spec.name})) {
        exit.released_tensors.push_back(spec.name);
      }
    }
  }
  return exit;
}

StagePools::Kept kept_by(const FlowNode& node, std::size_t readers) {
  // Each edge after such a join keeps its own newest.
  StagePools::Kept kept{node.contract.keeps *
                        (node.keeps_latest() ? static_cast<int>(readers) : 1)};
  if (node.output && (lends(node.output->images) || lends(node.output->tensors))) {
    kept.in_all = node.output->max_loans;
  }
  return kept;
}

/// Tells the nodes whose buffers reach `keeper` to set more aside.
void spread_kept(const Flow& flow, int keeper, StagePools::Kept kept, Wirings& wirings) {
  if (kept.for_each_stream + kept.in_all == 0) {
    return;
  }
  // By node: the items that leave it and that reach the keeper in the same buffers.
  std::vector<std::set<Item>> reaching(keeper + 1);
  for (const FlowInput& input : flow[keeper].inputs) {
    reaching[input.node].insert(input.carried.begin(), input.carried.end());
  }
  for (int index = keeper - 1; index >= 0; --index) {
    std::set<Item>& items = reaching[index];
    // A copy may be passed over for some samples, so what came before it still counts.
    bool lends_any = flow[index].is_transfer && !items.empty();
    for (const Item& item : gifts_of(flow[index].contract)) {
      lends_any |= items.contains(item);
      // A user's node may give a view of what it got, such as a crop; and objects that are made
      // from others keep their details.
      const bool passes_details =
          item.kind == Item::Kind::Objects && flow[index].contract.needs_objects != Need::No;
      if (flow[index].type != "custom" && !passes_details) {
        items.erase(item);
      }
    }
    if (lends_any) {
      wirings[index].kept.for_each_stream += kept.for_each_stream;
      wirings[index].kept.in_all += kept.in_all;
    }
    for (const FlowInput& input : flow[index].inputs) {
      std::set<Item>& earlier = reaching[input.node];
      std::ranges::set_intersection(items, input.carried, std::inserter(earlier, earlier.end()));
    }
  }
}

JoinSetting prepare_join(const Flow& flow, int index, const nodes::Join& options,
                         Wirings& wirings) {
  const FlowNode& join = flow[index];
  JoinSetting setting{
      .options = options, .takes = join.takes, .max_objects = join.facts.max_objects};
  for (const FlowInput& input : join.inputs) {
    setting.sources.push_back(flow[input.node].sources);
  }
  const std::vector<bool> is_upstream = upstream_of(flow, index);
  for (int earlier = 0; earlier < index; ++earlier) {
    if (is_upstream[earlier]) {
      wirings[earlier].outbox.announces = true;
      setting.kept_upstream += flow[earlier].contract.keeps;
    }
  }
  return setting;
}

/// The sources whose samples all end up in this join.
std::vector<int> sources_only_for(const Flow& flow, int join,
                                  const std::vector<std::vector<int>>& readers) {
  std::vector<bool> ends_there(flow.size());
  ends_there[join] = true;
  std::vector<int> sources;
  for (int index = join - 1; index >= 0; --index) {
    ends_there[index] =
        !readers[index].empty() &&
        std::ranges::all_of(readers[index], [&](int reader) -> bool { return ends_there[reader]; });
    if (ends_there[index] && flow[index].inputs.empty()) {
      sources.push_back(index);
    }
  }
  return sources;
}

}  // namespace

Circuit::Circuit(Flow flow, const RunShared& shared) : inboxes(flow.size()) {
  const int count = static_cast<int>(flow.size());
  const auto capacity = static_cast<std::size_t>(edge_capacity(shared.batch_size()));
  const std::vector<std::vector<int>> readers = readers_in(flow);
  Wirings wirings(count);
  std::vector<std::vector<int>> dependent_sources(count);

  for (int index = 0; index < count; ++index) {
    const FlowNode& node = flow[index];
    Stage::Wiring& wiring = wirings[index];
    wiring.inbox = &inboxes[index];
    wiring.outbox.batch_size = shared.batch_size();
    wiring.outbox.may_emit_later = node.contract.emits_later;
    wiring.is_last = index == count - 1;
    for (const FlowInput& input : node.inputs) {
      const FlowNode& from = flow[input.node];
      Edge& edge = wiring.inbox->add_edge({from.name, node.name, capacity, from.keeps_latest()},
                                          *shared.journal);
      wirings[input.node].outbox.exits.push_back(exit_for(from, input, edge));
    }
    if (node.contract.role == Role::Output) {
      const Outlet& outlet =
          outlets.emplace_back(Edge::Config{node.name, "", capacity}, node.output, *shared.journal);
      wiring.outbox.exits.push_back({.edge = &outlet.edge(), .is_for_results = true});
    }
    if (node.join) {
      wiring.join = prepare_join(flow, index, *node.join, wirings);
      dependent_sources[index] = sources_only_for(flow, index, readers);
    }
    spread_kept(flow, index, kept_by(node, readers[index].size()), wirings);
  }

  for (int index = 0; index < count; ++index) {
    for (const int source : dependent_sources[index]) {
      wirings[index].dependent_sources.push_back(stages[source].get());
    }
    stages.push_back(
        std::make_unique<Stage>(std::move(flow[index]), std::move(wirings[index]), shared));
  }
}

std::int64_t Circuit::movement() const {
  std::int64_t moved = 0;
  for (const auto& stage : stages) {
    for (const Exit& exit : stage->exits()) {
      moved += exit.edge->counters().offered + exit.edge->counters().delivered;
    }
  }
  return moved;
}

std::vector<EdgeStats> Circuit::edge_stats() const {
  std::vector<EdgeStats> edges;
  for (const auto& stage : stages) {
    if (const Inlet* const inlet = stage->inlet()) {
      edges.push_back(inlet->counters().read("", stage->name()));
    }
    for (const Exit& exit : stage->exits()) {
      edges.push_back(exit.edge->stats());
    }
  }
  return edges;
}

}  // namespace zerohop
