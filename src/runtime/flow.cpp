#include "runtime/flow.hpp"

#include <fmt/format.h>

#include "runtime/plannable.hpp"

namespace zerohop {

bool FlowNode::is_spread() const {
  const auto* const plannable = dynamic_cast<const Plannable*>(node.get());
  return contract.place == Place::Device && contract.role != Role::Source && !join &&
         !contract.makes_streams && type != kGather &&
         (plannable == nullptr || !plannable->sees_all_streams());
}

std::vector<std::vector<int>> readers_in(const Flow& flow) {
  std::vector<std::vector<int>> readers(flow.size());
  for (int index = 0; index < std::ssize(flow); ++index) {
    for (const FlowInput& input : flow[index].inputs) {
      readers[input.node].push_back(index);
    }
  }
  return readers;
}

std::vector<bool> upstream_of(const Flow& flow, int target) {
  std::vector<bool> is_upstream(flow.size());
  is_upstream[target] = true;
  for (int index = target; index >= 0; --index) {
    for (const FlowInput& input : flow[index].inputs) {
      is_upstream[input.node] = is_upstream[input.node] || is_upstream[index];
    }
  }
  return is_upstream;
}

std::map<Item, Need> needs_of(const Contract& contract) {
  std::map<Item, Need> needs{{{Item::Kind::Image}, contract.needs_image},
                             {{Item::Kind::Objects}, contract.needs_objects},
                             {{Item::Kind::Packet}, contract.needs_packet}};
  std::erase_if(needs, [](const auto& need) { return need.second == Need::No; });
  for (const std::string& name : contract.needs_tensors) {
    needs[{Item::Kind::Tensor, name}] = contract.role == Role::Output ? Need::IfPresent : Need::Yes;
  }
  return needs;
}

std::vector<Item> gifts_of(const Contract& contract) {
  std::vector<Item> gifts;
  for (const auto& [is_given, kind] : {std::pair{contract.gives_image, Item::Kind::Image},
                                       {contract.gives_objects, Item::Kind::Objects},
                                       {contract.gives_packet, Item::Kind::Packet}}) {
    if (is_given) {
      gifts.push_back({kind});
    }
  }
  for (const TensorSpec& spec : contract.gives_tensors) {
    gifts.push_back({Item::Kind::Tensor, spec.name});
  }
  return gifts;
}

std::string to_string(const Item& item) {
  switch (item.kind) {
    case Item::Kind::Image:
      return "images";
    case Item::Kind::Objects:
      return "objects";
    case Item::Kind::Packet:
      return "packets";
    case Item::Kind::Tensor:
      break;
  }
  return fmt::format("the tensor '{}'", item.name);
}

}  // namespace zerohop
