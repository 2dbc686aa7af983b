#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "nodes/model_node.hpp"

namespace zerohop::nodes {

/// How a Graph holds a model's node.
template <ModelStep First, ModelStep Last = First>
struct ModelDescription {
  static constexpr std::string_view kType = First == Last ? name_of(First) : "detect";

  ModelDescription() = default;
  explicit ModelDescription(const std::shared_ptr<const LoadedModel>& loaded)
      : name(loaded->name), options(loaded->options), model(loaded) {}

  /// What a pipeline file holds, and the model that they give.
  std::filesystem::path name;
  ModelOptions options;
  std::shared_ptr<const LoadedModel> model;

  std::unique_ptr<Node> make() const { return make_model_node(model, {First, Last}); }
};

using Preprocess = ModelDescription<ModelStep::Preprocess>;
using Inference = ModelDescription<ModelStep::Inference>;
using Postprocess = ModelDescription<ModelStep::Postprocess>;
using Detect = ModelDescription<ModelStep::Preprocess, ModelStep::Postprocess>;

}  // namespace zerohop::nodes
