#include "runtime/cargo.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "runtime/graph_internals.hpp"

namespace zerohop {
namespace {

// For a node that makes objects from nothing and does not say how many.
constexpr int kDefaultMaxObjects = 1024;

/// For each item, the inputs that bring it, by their place.
std::map<Item, std::vector<int>> offers_to(const Flow& flow, const FlowNode& join) {
  std::map<Item, std::vector<int>> offers;
  for (int port = 0; port < std::ssize(join.inputs); ++port) {
    for (const auto& [item, supply] : flow[join.inputs[port].node].cargo) {
      offers[item].push_back(port);
    }
  }
  return offers;
}

const Supply& supply_at(const Flow& flow, const FlowNode& join, int port, const Item& item) {
  return flow[join.inputs[port].node].cargo.at(item);
}

int index_of(const Flow& flow, const std::string& name) {
  return static_cast<int>(std::ranges::find(flow, name, &FlowNode::name) - flow.begin());
}

/// Leaves out each input whose item another input has too, or has replaced since.
std::vector<int> newest(const Flow& flow, const FlowNode& join, const Item& item,
                        const std::vector<int>& ports) {
  const auto giver_at = [&](int port) {
    return index_of(flow, supply_at(flow, join, port, item).giver);
  };
  std::vector<int> kept = ports;
  for (const int other : ports) {
    const std::vector<bool> is_earlier = upstream_of(flow, giver_at(other));
    std::erase_if(kept, [&](int port) {
      return giver_at(port) == giver_at(other) ? other < port : is_earlier[giver_at(port)];
    });
  }
  return kept;
}

Cargo merged(const Flow& flow, FlowNode& join) {
  Cargo cargo;
  join.takes.clear();
  for (const auto& [item, offered] : offers_to(flow, join)) {
    std::vector<int> ports = newest(flow, join, item, offered);
    const auto supply = [&](int place) { return supply_at(flow, join, ports[place], item); };
    if (ports.size() > 1 && item.kind == Item::Kind::Tensor) {
      throw Error("misconfig.name",
                  fmt::format("'{}' and '{}' both give '{}' a tensor named '{}'", supply(0).giver,
                              supply(1).giver, join.name, item.name),
                  "give one of them another name before the join");
    }
    cargo[item] = supply(0);
    if (ports.size() > 1 && item.kind == Item::Kind::Objects) {
      // The lists are put together on the host.
      join.contract.place = Place::Host;
      join.contract.needs_objects = Need::IfPresent;
      join.contract.gives_objects = true;
      for (int place = 1; place < std::ssize(ports); ++place) {
        cargo[item].max_objects += supply(place).max_objects;
      }
    } else {
      ports.resize(1);
    }
    join.takes[item] = std::move(ports);
  }
  return cargo;
}

/// The spec that both tensors fit.
TensorSpec widest(const TensorSpec& one, const TensorSpec& other, const FlowNode& join) {
  if (one.type != other.type || one.shape.rank() != other.shape.rank()) {
    throw bad_graph(fmt::format("the inputs of '{}' give {} and {}", join.name, to_string(one),
                                to_string(other)),
                    "give them one type and rank, or different names")
        .with_values(to_string(other), to_string(one));
  }
  TensorSpec spec = one;
  for (int axis = 0; axis < spec.shape.rank(); ++axis) {
    spec.shape[axis] = one.shape[axis] == other.shape[axis] ? one.shape[axis] : Shape::kDynamic;
  }
  return spec;
}

Cargo interleaved(const Flow& flow, const FlowNode& join) {
  Cargo cargo;
  for (const auto& [item, ports] : offers_to(flow, join)) {
    Supply& all = cargo[item] = supply_at(flow, join, ports.front(), item);
    all.is_certain = ports.size() == join.inputs.size();
    for (const int port : ports) {
      const Supply& one = supply_at(flow, join, port, item);
      all.giver = all.giver == one.giver ? all.giver : join.name;
      all.is_certain &= one.is_certain;
      all.may_be_on_host_alone |= one.may_be_on_host_alone;
      all.may_be_on_device_alone |= one.may_be_on_device_alone;
      all.spec = widest(all.spec, one.spec, join);
      all.max_objects = std::max(all.max_objects, one.max_objects);
    }
  }
  return cargo;
}

void place(Supply& supply, const Item& item, Place place, const PlanTarget& target) {
  const bool is_apart = target.is_asynchronous && item.kind != Item::Kind::Packet;
  const bool is_mapped = target.maps_objects && item.kind == Item::Kind::Objects;
  supply.may_be_on_host_alone = is_apart && place == Place::Host;
  supply.may_be_on_device_alone = is_apart && place == Place::Device && !is_mapped;
}

void add_gifts(Cargo& cargo, const FlowNode& node, const PlanTarget& target) {
  const Contract& contract = node.contract;
  for (const Item& item : gifts_of(contract)) {
    const int had = cargo[item].max_objects;
    Supply& supply = cargo[item] = {.giver = node.name};
    place(supply, item, contract.place, target);
    if (item.kind == Item::Kind::Objects) {
      supply.max_objects = contract.max_objects.value_or(had > 0 ? had : kDefaultMaxObjects);
    } else if (item.kind == Item::Kind::Tensor) {
      supply.spec = *std::ranges::find(contract.gives_tensors, item.name, &TensorSpec::name);
    }
  }
}

}  // namespace

Cargo arriving_at(Flow& flow, int index) {
  FlowNode& node = flow[index];
  if (node.join) {
    return node.merges() ? merged(flow, node) : interleaved(flow, node);
  }
  return node.inputs.empty() ? Cargo() : flow[node.inputs.front().node].cargo;
}

std::vector<TensorSpec> tensors_in(const Cargo& cargo) {
  std::vector<TensorSpec> tensors;
  for (const auto& [item, supply] : cargo) {
    if (item.kind == Item::Kind::Tensor) {
      tensors.push_back(supply.spec);
    }
  }
  return tensors;
}

void settle(Flow& flow, int index, Cargo arriving, const PlanTarget& target) {
  FlowNode& node = flow[index];
  node.facts.tensors = tensors_in(arriving);
  const auto objects = arriving.find({Item::Kind::Objects});
  node.facts.max_objects = objects == arriving.end() ? 0 : objects->second.max_objects;

  node.cargo = std::move(arriving);
  for (const auto& [item, need] : needs_of(node.contract)) {
    if (node.is_transfer) {
      place(node.cargo.at(item), item, node.type == "download" ? Place::Host : Place::Device,
            target);
    } else if (node.contract.consumes_tensors && item.kind == Item::Kind::Tensor) {
      node.cargo.erase(item);
    }
  }
  // Packets with gaps between them cannot be decoded.
  if (node.keeps_latest() || node.type == nodes::VideoRate::kType) {
    node.cargo.erase({Item::Kind::Packet});
  }
  if (node.contract.makes_streams) {
    node.cargo.clear();
  }
  add_gifts(node.cargo, node, target);

  node.sources.clear();
  if (node.inputs.empty()) {
    node.sources.insert(node.name);
  }
  for (const FlowInput& input :
       std::span(node.inputs).first(node.merges() ? 1 : node.inputs.size())) {
    node.sources.insert(flow[input.node].sources.begin(), flow[input.node].sources.end());
  }
  node.reaching = node.sources;
  if (node.contract.makes_streams) {
    node.sources = {node.name};
  }
}

}  // namespace zerohop
