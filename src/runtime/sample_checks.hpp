#pragma once

#include "runtime/flow.hpp"

// The plan rests on the nodes' contracts. A broken one must not reach a kernel.

namespace zerohop {

/// Throws unless the node can safely be given the sample.
void check_arriving(const Sample& sample, const FlowNode& node, const DeviceContext& device);

/// Throws unless the sample has the tensors that the node promised.
void check_emitted(const Sample& sample, const FlowNode& node);

}  // namespace zerohop
