#include "nodes/model_contract.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/batching.hpp"
#include "engine/onnxruntime/unbatched.hpp"

namespace zerohop::nodes {
namespace {

/// A known family gives as many items as it gets, whatever batch it was exported with.
std::vector<TensorSpec> outputs_for(const LoadedModel& model, std::span<const TensorSpec> inputs) {
  std::vector<TensorSpec> outputs = model.file->outputs;
  for (TensorSpec& output : outputs) {
    if (model.recognised && output.shape.rank() > 0) {
      output.shape[0] = inputs[0].shape[0];
    }
  }
  return outputs;
}

/// Those whose shapes are known.
std::uint64_t bytes_of(std::span<const TensorSpec> specs) {
  std::uint64_t bytes = 0;
  for (const TensorSpec& spec : specs) {
    bytes += is_fixed(spec.shape) ? spec.shape.elements() * size_of(spec.type) : 0;
  }
  return bytes;
}

void explain_network(const ModelContract& node, PlanStep& step, const PlanTarget& target) {
  const LoadedModel& model = *node.model;
  if (!node.unbatched_because.empty()) {
    step.choices.push_back(node.unbatched_choice(node.unbatched_because));
    return;
  }
  if (!node.has_fixed_shapes()) {
    step.choices.push_back(
        {"backend", std::string(to_string(model.options.backend)),
         fmt::format("precision {}, opened for each set of shapes when it arrives",
                     to_string(model.options.precision))});
    return;
  }
  NetworkPreview network =
      preview_network(target.device.kind, model.request(target.batch, shapes_of(node.taken)));
  step.choices.push_back({"backend", std::string(to_string(network.backend)), network.detail});
  step.layers = std::move(network.layers);
  step.bytes =
      network.backend == Backend::Native
          ? network.bytes
          : target.batch * (bytes_of(node.taken) + bytes_of(outputs_for(model, node.taken)));
}

}  // namespace

Contract ModelContract::before_fit() const {
  Contract contract{.name = std::string(name_of(steps.first)),
                    .place = Place::Device,
                    .gives_objects = steps.gives_objects(),
                    .consumes_tensors = true,
                    .prefers_full_batches = steps.infers(),
                    .reads = model->file->weight_files};
  if (!model->file->is_in_memory()) {
    contract.reads.push_back(model->file->path);
  }
  if (model->recognised) {
    std::ranges::copy(model->recipe().layout.sources, std::back_inserter(contract.reads));
  }
  if (steps.first != steps.last) {
    contract.name = steps.is_whole() ? std::string(to_string(model->recipe().layout.task()))
                                     : fmt::format("{} and {}", contract.name, name_of(steps.last));
  }
  if (steps.gives_objects()) {
    contract.max_objects = model->recipe().options.max_objects;
    // Its size says where it lay in the network's input.
    contract.needs_image = Need::IfPresent;
  }
  if (steps.takes_images()) {
    contract.needs_image = Need::Yes;
  }
  return contract;
}

void ModelContract::fit(std::span<const TensorSpec> arriving, Contract& contract) {
  if (steps.takes_images()) {
    taken = {model->image_input()};
  } else {
    ports = steps.infers() ? Ports::of_inputs(*model) : Ports::of_outputs(*model);
    taken = ports->choose(arriving);
    for (const TensorSpec& spec : taken) {
      contract.needs_tensors.push_back(spec.name);
    }
  }
  if (!steps.gives_objects()) {
    given = steps.infers() ? outputs_for(*model, taken) : taken;
    contract.gives_tensors = given;
  }
  if (steps.is_network_alone()) {
    unbatched_because = why_unbatched(*model->file);
    if (unbatched_because.empty()) {
      unbatched_because = why_unbatched(shapes_of(taken));
    }
  }
  if (!unbatched_because.empty()) {
    require_may_run_unbatched(unbatched_because);
    contract.place = Place::Host;
    contract.prefers_full_batches = false;
  }
}

void ModelContract::explain(PlanStep& step, PlanTarget target) const {
  target.batch = batch_in(target.batch);
  for (const ModelStep one :
       {ModelStep::Preprocess, ModelStep::Inference, ModelStep::Postprocess}) {
    if (steps.first != steps.last && steps.first <= one && one <= steps.last) {
      step.fused.emplace_back(name_of(one));
    }
  }
  step.choices.push_back(model_choice(target.batch));
  step.choices.push_back({"hash", model->file->hash});
  if (steps.infers()) {
    explain_network(*this, step, target);
  } else {
    step.bytes = target.batch * bytes_of(taken);
  }
}

bool ModelContract::has_fixed_shapes() const {
  return std::ranges::all_of(taken, is_fixed, &TensorSpec::shape);
}

bool ModelContract::shapes_may_change() const {
  const auto leaves_items_open = [this](const TensorSpec& input) {
    return input.shape.rank() == 0
               ? model->file->unranked.contains(input.name)
               : std::count(input.shape.begin() + 1, input.shape.end(), Shape::kDynamic) > 0;
  };
  return !has_fixed_shapes() && std::ranges::any_of(model->file->inputs, leaves_items_open);
}

void ModelContract::require_may_run_unbatched(std::string_view reason) const {
  ort::Unbatched::require_allowed(*model->file, model->options.backend, model->options.precision,
                                  reason);
}

Choice ModelContract::model_choice(int batch) const {
  if (!model->recognised) {
    return {"model", "network", describe(model->file->inputs)};
  }
  const Recipe& recipe = model->recipe();
  const Layout& layout = recipe.layout;
  std::string detail = to_string(recipe.input);
  if (!layout.labels.empty()) {
    detail += fmt::format(", {} classes", layout.labels.size());
  }
  detail += fmt::format(", batch {}", batch);
  if (const std::optional<int>& tile = model->options.tile) {
    detail += fmt::format(", in tiles of {}", *tile);
  }
  if (detect_every > 1) {
    detail += fmt::format(", on one frame in {}", detect_every);
  }
  if (layout.is_input_assumed) {
    detail += "; no file beside it says how to prepare its pixels, so ImageNet's way is assumed";
  }
  return {"model", layout.family, detail};
}

// A choice of its own, since a node may run some samples in batches and others not.
Choice ModelContract::unbatched_choice(std::string_view reason) const {
  return {"backend", "onnxruntime, unbatched", ort::Unbatched::describe(*model->file, reason)};
}

Choice ModelContract::for_report(Choice choice) const {
  choice.detail = fmt::format("{}: {}", model->name.filename().string(), choice.detail);
  return choice;
}

}  // namespace zerohop::nodes
