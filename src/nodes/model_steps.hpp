#pragma once

#include <string_view>

namespace zerohop::nodes {

enum class ModelStep { Preprocess, Inference, Postprocess };

constexpr std::string_view name_of(ModelStep step) {
  if (step == ModelStep::Inference) {
    return "inference";
  }
  return step == ModelStep::Preprocess ? "preprocess" : "postprocess";
}

/// The steps from `first` to `last`.
struct ModelSteps {
  ModelStep first = ModelStep::Preprocess;
  ModelStep last = ModelStep::Postprocess;

  constexpr bool takes_images() const { return first == ModelStep::Preprocess; }
  constexpr bool infers() const {
    return first <= ModelStep::Inference && last >= ModelStep::Inference;
  }
  constexpr bool gives_objects() const { return last == ModelStep::Postprocess; }
  constexpr bool is_whole() const { return takes_images() && gives_objects(); }
  /// Only then can it take samples that are not items of a batch.
  constexpr bool is_network_alone() const { return !takes_images() && !gives_objects(); }
};

}  // namespace zerohop::nodes
