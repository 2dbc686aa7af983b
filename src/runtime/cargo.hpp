#pragma once

#include <vector>

#include "runtime/flow.hpp"
#include "runtime/plannable.hpp"

// What samples carry at each point of a graph, and where it lies.

namespace zerohop {

/// What reaches a node whose inputs have been settled. For a join it also decides which input each
/// item comes from, and throws if that cannot be decided.
Cargo arriving_at(Flow& flow, int index);

std::vector<TensorSpec> tensors_in(const Cargo& cargo);

/// Works out what leaves the node, from what arrives and from its contract.
void settle(Flow& flow, int index, Cargo arriving, const PlanTarget& target);

}  // namespace zerohop
