#pragma once

#include <memory>
#include <vector>

#include "core/device_context.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/node.hpp"

namespace zerohop {

struct PlannedNode {
  std::unique_ptr<Node> node;
  Contract contract;
  StageFacts facts;
};

/// Throws if the nodes do not form a chain that can run. It needs no device and changes nothing.
std::vector<PlannedNode> check_chain(std::vector<std::unique_ptr<Node>> nodes);

/// Throws if an input cannot be read, or an output cannot be written safely.
std::unique_ptr<PathGuard> guard_paths(const std::vector<PlannedNode>& chain);

/// Inserts a copy wherever a node needs data from the other side of the bus, and fills in facts.
std::vector<PlannedNode> plan_chain(std::vector<PlannedNode> chain, const DeviceContext& device);

}  // namespace zerohop
