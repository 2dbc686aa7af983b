#pragma once

#include <optional>

#include "engine/native/graph.hpp"
#include "engine/native/plan_builder.hpp"

namespace zerohop::native {

/// Adds a Convolve node's weights and step. Its result has the `wanted` format if that is bytes
/// that need no padding, and else FP16.
View lower_convolution(PlanBuilder& builder, const Graph& graph, const Node& node, View image,
                       std::optional<View> residual, const Format& wanted);

}  // namespace zerohop::native
