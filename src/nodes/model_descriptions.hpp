#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "nodes/model_node.hpp"

// How a Graph holds a model's nodes.

namespace zerohop::nodes {

struct ModelDescription {
  ModelDescription() = default;
  explicit ModelDescription(const std::shared_ptr<const LoadedModel>& loaded)
      : name(loaded->name), options(loaded->options), model(loaded) {}

  /// What a pipeline file holds, and the model that they give.
  std::filesystem::path name;
  ModelOptions options;
  std::shared_ptr<const LoadedModel> model;
};

template <ModelStep Step>
struct OneStep : ModelDescription {
  static constexpr std::string_view kType = name_of(Step);
  using ModelDescription::ModelDescription;

  std::unique_ptr<Node> make() const { return make_model_node(model, {Step, Step}); }
};

using Preprocess = OneStep<ModelStep::Preprocess>;
using Inference = OneStep<ModelStep::Inference>;
using Postprocess = OneStep<ModelStep::Postprocess>;

struct Predict : ModelDescription {
  static constexpr std::string_view kType = "predict";
  using ModelDescription::ModelDescription;

  PredictOptions predicting;

  std::unique_ptr<Node> make() const { return make_model_node(model, {}, predicting); }
};

struct SecondStage : ModelDescription {
  static constexpr std::string_view kType = "second_stage";
  using ModelDescription::ModelDescription;

  SecondStageOptions staging;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
