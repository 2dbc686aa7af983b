#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/ports.hpp"
#include "nodes/model_steps.hpp"
#include "runtime/plannable.hpp"

namespace zerohop::nodes {

/// What a model's node takes, gives and will do. None of it needs a device.
struct ModelContract {
  std::shared_ptr<const LoadedModel> model;
  ModelSteps steps;
  int detect_every = 1;

  // `fit` sets the rest.

  /// Unset when the node takes images.
  std::optional<Ports> ports;
  /// One sample's tensors, under the names that they arrive by; or what preprocessing makes.
  std::vector<TensorSpec> taken;
  std::vector<TensorSpec> given;
  /// Why no sample can be an item of a batch; else empty.
  std::string_view unbatched_because;

  Contract before_fit() const;
  void fit(std::span<const TensorSpec> arriving, Contract& contract);
  void explain(PlanStep& step, PlanTarget target) const;

  /// The network's, in a run of that batch.
  int batch_in(int run_batch) const { return divide_up(run_batch, detect_every); }
  bool has_fixed_shapes() const;
  bool shapes_may_change() const;
  /// Throws if the model's back end or precision forbids it.
  void require_may_run_unbatched(std::string_view reason) const;

  /// For the plan and the report.
  Choice model_choice(int batch) const;
  Choice unbatched_choice(std::string_view reason) const;
  /// A plan lists a choice under its node, but the report must say which model it is for.
  Choice for_report(Choice choice) const;
};

}  // namespace zerohop::nodes
