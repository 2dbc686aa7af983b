#pragma once

#include <memory>

#include "model/loaded_model.hpp"
#include "nodes/model_steps.hpp"
#include "zerohop/node.hpp"

namespace zerohop::nodes {

/// One node for any steps in a row. Those that it holds share one queue and the network's own
/// buffers, so nothing is copied between them.
std::unique_ptr<Node> make_model_node(std::shared_ptr<const LoadedModel> model, ModelSteps steps,
                                      const PredictOptions& options = {});

}  // namespace zerohop::nodes
