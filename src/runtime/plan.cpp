#include "runtime/plan.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "runtime/cargo.hpp"
#include "runtime/check.hpp"
#include "runtime/transfer.hpp"

namespace zerohop {
namespace {

constexpr int kGpuBatch = 16;

/// Builds a flow from another, node by node, where indices may shift.
class Rebuilt {
 public:
  explicit Rebuilt(const PlanTarget& target) : target_(target) {}

  Flow& flow() { return flow_; }

  /// Points the next old node's inputs at their new places.
  void redirect(FlowNode& node) const {
    for (FlowInput& input : node.inputs) {
      input.node = places_[input.node];
    }
  }

  int add(FlowNode node) {
    flow_.push_back(std::move(node));
    const int index = static_cast<int>(flow_.size()) - 1;
    resettle(index);
    return index;
  }

  void resettle(int index) { settle(flow_, index, arriving_at(flow_, index), target_); }
  /// Says where the next old node went.
  void placed_at(int index) { places_.push_back(index); }

 private:
  PlanTarget target_;
  Flow flow_;
  std::vector<int> places_;
};

bool fuse_into(FlowNode& first, const FlowNode& next) {
  const auto* const plannable = dynamic_cast<const Plannable*>(first.node.get());
  std::unique_ptr<Node> both = plannable != nullptr ? plannable->fuse(*next.node) : nullptr;
  if (!both) {
    return false;
  }
  first.name += "+" + next.name;
  first.type += "+" + next.type;
  first.node = std::move(both);
  first.contract = first.node->contract();
  first.node->fit(first.facts.tensors, first.contract);
  return true;
}

Flow with_fusions(Flow flow, const PlanTarget& target) {
  const std::vector<std::vector<int>> readers = readers_in(flow);
  Rebuilt result(target);
  for (FlowNode& node : flow) {
    const bool is_only_reader = node.inputs.size() == 1 && readers[node.inputs[0].node].size() == 1;
    result.redirect(node);
    if (is_only_reader && fuse_into(result.flow()[node.inputs[0].node], node)) {
      result.resettle(node.inputs[0].node);
      result.placed_at(node.inputs[0].node);
    } else {
      result.placed_at(result.add(std::move(node)));
    }
  }
  return std::move(result.flow());
}

bool leads_to_a_join(const Flow& flow, int index) {
  for (int later = index + 1; later < std::ssize(flow); ++later) {
    if (flow[later].join && upstream_of(flow, later)[index]) {
      return true;
    }
  }
  return false;
}

// Each edge after a Latest join drops frames of its own. Branches that meet again must get the same
// frames in the same order, so they share one such edge.
Flow with_shared_drops(Flow flow, const PlanTarget& target) {
  const std::vector<std::vector<int>> readers = readers_in(flow);
  Rebuilt result(target);
  for (int index = 0; index < std::ssize(flow); ++index) {
    const bool shares =
        flow[index].keeps_latest() && readers[index].size() > 1 && leads_to_a_join(flow, index);
    const std::string name = flow[index].name;
    FlowNode node = std::exchange(flow[index], {.inputs = flow[index].inputs});
    result.redirect(node);
    int last = result.add(std::move(node));
    if (shares) {
      last = result.add({.name = name + "/share",
                         .type = "share",
                         .node = Transfer().make(),
                         .contract = {.name = "share"},
                         .inputs = {{last}}});
    }
    result.placed_at(last);
  }
  return std::move(result.flow());
}

bool is_taken_from(const FlowNode& node, int port, const Item& item) {
  const auto taken = node.takes.find(item);
  return !node.merges() ||
         (taken != node.takes.end() && std::ranges::count(taken->second, port) > 0);
}

bool stays_in_place(const FlowNode& node, const Item& item) {
  return node.output && item.kind != Item::Kind::Objects &&
         (item.kind == Item::Kind::Image ? node.output->images : node.output->tensors) ==
             nodes::Delivery::LoanInPlace;
}

Transfer transfer_for(const FlowNode& node, int port, const Cargo& cargo) {
  Transfer transfer{.to = node.contract.place};
  if (node.is_transfer) {
    return transfer;
  }
  for (const auto& [item, need] : needs_of(node.contract)) {
    const auto supply = cargo.find(item);
    if (supply != cargo.end() && is_taken_from(node, port, item) && !stays_in_place(node, item) &&
        (transfer.to == Place::Host ? supply->second.may_be_on_device_alone
                                    : supply->second.may_be_on_host_alone)) {
      transfer.items.push_back(item);
    }
  }
  return transfer;
}

int add_copier(Rebuilt& result, const Transfer& transfer, const FlowInput& input,
               std::string_view type, const std::string& name) {
  FlowNode copier{.name = name,
                  .type = std::string(type),
                  .node = transfer.make(),
                  .inputs = {input},
                  .is_transfer = true};
  copier.contract = copier.node->contract();
  return result.add(std::move(copier));
}

/// A node that makes streams of its own does so on the first device, from every device's frames.
Flow with_gathering(Flow flow, const PlanTarget& target) {
  Rebuilt result(target);
  for (FlowNode& node : flow) {
    result.redirect(node);
    if (target.lanes() > 1 && target.is_asynchronous && node.contract.makes_streams &&
        node.contract.place == Place::Device && !node.inputs.empty()) {
      FlowInput& input = node.inputs.front();
      Transfer transfer{.to = Place::Device, .gathers = true};
      for (const auto& [item, need] : needs_of(node.contract)) {
        if (item.kind != Item::Kind::Packet && result.flow()[input.node].cargo.contains(item)) {
          transfer.items.push_back(item);
        }
      }
      if (!transfer.items.empty()) {
        input.node = add_copier(result, transfer, input, kGather, node.name + "/gather");
      }
    }
    result.placed_at(result.add(std::move(node)));
  }
  return std::move(result.flow());
}

Flow with_transfers(Flow flow, const PlanTarget& target) {
  Rebuilt result(target);
  for (FlowNode& node : flow) {
    result.redirect(node);
    for (int port = 0; port < std::ssize(node.inputs); ++port) {
      FlowInput& input = node.inputs[port];
      const Transfer transfer = transfer_for(node, port, result.flow()[input.node].cargo);
      if (transfer.items.empty()) {
        continue;
      }
      const char* const type = transfer.to == Place::Host ? "download" : "upload";
      const std::string suffix = node.join ? fmt::format("_{}", port + 1) : "";
      input.node = add_copier(result, transfer, input, type,
                              fmt::format("{}/{}{}", node.name, type, suffix));
    }
    result.placed_at(result.add(std::move(node)));
  }
  return std::move(result.flow());
}

/// No reader may see objects weaker than it asked for, so weak ones go only where all want them.
void find_weakest_scores(Flow& flow) {
  std::vector<std::vector<std::optional<float>>> wishes(flow.size());
  for (int index = static_cast<int>(flow.size()) - 1; index >= 0; --index) {
    FlowNode& node = flow[index];
    const std::vector<std::optional<float>>& asked = wishes[index];
    if (!asked.empty() && std::ranges::count(asked, std::optional<float>()) == 0) {
      node.facts.weakest_score = std::ranges::max(asked);
    }
    for (const FlowInput& input : node.inputs) {
      if (!input.carried.contains({Item::Kind::Objects})) {
        continue;
      }
      const bool reads = node.contract.needs_objects != Need::No && !node.is_transfer;
      if (reads) {
        wishes[input.node].push_back(node.contract.weakest_score);
      }
      if (!reads || (!asked.empty() && !node.contract.gives_objects)) {
        wishes[input.node].push_back(node.facts.weakest_score);
      }
    }
  }
}

/// An edge carries what some later node reads, so that each buffer returns after its last reader.
void find_carried(Flow& flow) {
  std::vector<std::set<Item>> wanted_after(flow.size());
  for (int index = static_cast<int>(flow.size()) - 1; index >= 0; --index) {
    FlowNode& node = flow[index];
    std::set<Item> wanted = std::move(wanted_after[index]);
    for (const Item& item : gifts_of(node.contract)) {
      wanted.erase(item);
    }
    for (const auto& [item, need] : needs_of(node.contract)) {
      wanted.insert(item);
    }
    for (int port = 0; port < std::ssize(node.inputs); ++port) {
      FlowInput& input = node.inputs[port];
      for (const Item& item : wanted) {
        // An item that no contract promised may still be there, and goes to whoever asks for it.
        if (is_taken_from(node, port, item) || (port == 0 && !node.takes.contains(item))) {
          input.carried.insert(item);
          wanted_after[input.node].insert(item);
        }
      }
    }
  }
}

/// Tells sources what later nodes take from them beside samples, and those what to expect.
void share_facts(Flow& flow) {
  for (int index = 0; index < std::ssize(flow); ++index) {
    const auto* const plannable = dynamic_cast<const Plannable*>(flow[index].node.get());
    if (plannable == nullptr) {
      continue;
    }
    if (plannable->is_open_ended()) {
      for (FlowNode& node : flow) {
        node.facts.is_open_ended |= node.reaching.contains(flow[index].name);
      }
    }
    for (FlowNode& source : flow) {
      if (flow[index].reaching.contains(source.name)) {
        source.facts.sound_listeners += plannable->listens() ? 1 : 0;
        source.facts.replay_seconds =
            std::max(source.facts.replay_seconds, plannable->replay_seconds());
      }
    }
  }
}

}  // namespace

PlanTarget target_for(const Devices& devices, const RunOptions& options) {
  // Without the machine at hand, there is no telling how many "all" are.
  const Devices named = devices.list().empty() ? Device::cuda() : devices;
  const Device device = named.list().front();
  const bool is_gpu = device.kind == DeviceKind::Cuda;
  // On the CPU a batch's frames run side by side; two for each core even out their finishing times.
  const int usual_batch = is_gpu ? kGpuBatch : std::min(2 * available_cores(), kGpuBatch);
  return {.device = device,
          .is_asynchronous = is_gpu,
          .maps_objects = options.memory == MemoryMode::Mapped,
          .batch = options.batch.value_or(usual_batch),
          .devices = named};
}

PlanTarget target_for(const OpenedDevices& opened, const RunOptions& options) {
  const DeviceContext& device = *opened.contexts.front();
  PlanTarget target = target_for(opened.devices(), options);
  target.is_asynchronous = device.is_asynchronous();
  target.maps_objects = device.memory_for(Purpose::Boundary) != Memory::Device;
  return target;
}

PlanTarget suited_to(const Flow& flow, PlanTarget target, const RunOptions& options) {
  int factor = 1;
  for (const FlowNode& node : flow) {
    if (const auto* const plannable = dynamic_cast<const Plannable*>(node.node.get())) {
      factor = std::max(factor, plannable->frames_per_item());
    }
  }
  target.batch = options.batch.value_or(std::min(target.batch * factor, kLargestBatch));
  return target;
}

Flow plan(Flow flow, const PlanTarget& target) {
  for (const auto pass : {with_fusions, with_shared_drops, with_gathering, with_transfers}) {
    flow = pass(std::move(flow), target);
  }
  find_carried(flow);
  find_weakest_scores(flow);
  share_facts(flow);
  return flow;
}

}  // namespace zerohop
