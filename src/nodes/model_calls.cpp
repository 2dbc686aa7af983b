#include "nodes/model_calls.hpp"

#include <algorithm>
#include <chrono>

#include <fmt/format.h>

#include "core/files.hpp"
#include "engine/onnxruntime/unbatched.hpp"
#include "model/ports.hpp"
#include "model/trial_inputs.hpp"
#include "nodes/model_descriptions.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop {
namespace {

/// Long enough for a call to push a batch, and all that a call with fewer images loses.
constexpr std::chrono::milliseconds kBatchTimeout(2);

/// With no more than this in flight a push never waits, so one thread can both push and pull.
int most_in_flight(int batch) {
  return 2 * std::clamp(batch, 1, 1024);
}

std::vector<TensorSpec> specs_of(const Tensors& tensors) {
  std::vector<TensorSpec> specs;
  for (const auto& [name, tensor] : tensors) {
    specs.push_back({name, tensor.type(), tensor.shape()});
  }
  return specs;
}

}  // namespace

Tensors ModelCalls::run(const Tensors& inputs, const CallOptions& options) {
  const Call call = prepare(inputs, {options.device});
  return exchange(call.kind, {&call.push, 1}).front().tensors();
}

void ModelCalls::open(const CallOptions& options) {
  Tensors trial;
  try {
    for (const TensorSpec& spec : trial_specs(*model_, {})) {
      trial.emplace(spec.name, trial_tensor(spec));
    }
  } catch (const Error&) {
    // Only a request can tell its shapes. Whatever then runs it, this must be able to.
    const ort::Unbatched probe(model_->file);
    return;
  }
  try {
    const Call call = prepare(trial, options);
    exchange(call.kind, {&call.push, 1});
  } catch (const Error& error) {
    // It did open, and may rightly refuse made-up values.
    if (error.code() != "runtime.inference") {
      throw;
    }
  }
}

ModelCalls::Call ModelCalls::prepare(const Tensors& inputs, const CallOptions& options) const {
  const std::vector<TensorSpec>& wanted = model_->file->inputs;
  const std::vector<TensorSpec> offered = specs_of(inputs);
  const std::vector<TensorSpec> chosen = Ports::of_inputs(*model_).choose(offered);
  if (chosen.empty() || chosen.size() != offered.size()) {
    throw Error("misconfig.input_shape",
                fmt::format("{} has {} inputs, and is given {}", quoted(model_->file->path),
                            wanted.size(), offered.size()),
                "give one tensor for each input, to a network that has some")
        .with_values(describe(offered), describe(wanted));
  }

  // The run takes any shape, under the network's own names, so that one serves every call.
  Kind kind = kind_for(inputs.begin()->second.buffer(), options);
  Tensors named;
  for (std::size_t port = 0; port < chosen.size(); ++port) {
    const std::vector<std::int64_t> open(chosen[port].shape.rank(), Shape::kDynamic);
    kind.tensors.push_back({wanted[port].name, wanted[port].type, Shape(open)});
    named.emplace(wanted[port].name, inputs.at(chosen[port].name));
  }
  return {kind, {named}};
}

std::vector<Sample> ModelCalls::run(std::span<const Push> images, const CallOptions& options) {
  const Buffer first = images.empty() ? Buffer() : std::get<Image>(images.front().payload).buffer();
  return exchange(kind_for(first, options), images);
}

ModelCalls::Kind ModelCalls::kind_for(const Buffer& data, const CallOptions& options) {
  const bool on_device = !data.host_readable();
  const bool follows_data = on_device && options.device.kind == DeviceKind::Auto;
  return {follows_data ? data.device() : options.device, options.batch, {}, on_device};
}

ModelCalls::KeptRun& ModelCalls::kept_for(const Kind& kind) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(runs_, kind, &KeptRun::kind);
  return found != runs_.end() ? *found : runs_.emplace_back(kind);
}

Run ModelCalls::build(const Kind& kind) const {
  const Graph work =
      kind.tensors.empty() ? Graph(nodes::Predict(model_)) : Graph(nodes::Inference(model_));
  return Graph()
      .add(nodes::Input{.tensors = kind.tensors, .on_device = kind.on_device})
      .add(work)
      .add(nodes::Output())
      .build({.device = kind.device,
              .batch = kind.batch,
              .batch_timeout = kBatchTimeout,
              .queue_depth = most_in_flight(kind.batch)});
}

std::vector<Sample> ModelCalls::exchange(const Kind& kind, std::span<const Push> pushes) {
  KeptRun& kept = kept_for(kind);
  const std::scoped_lock lock(kept.mutex);
  Run& run = kept.run ? *kept.run : kept.run.emplace(build(kind));
  std::vector<Sample> results;
  int in_flight = 0;
  const auto pull_down_to = [&](int most) {
    for (; in_flight > most; --in_flight) {
      results.push_back(run.pull().sample);
    }
  };
  try {
    for (const Push& push : pushes) {
      pull_down_to(most_in_flight(kind.batch) - 1);
      run.push(push.payload, {.region = push.region});
      ++in_flight;
    }
    pull_down_to(0);
  } catch (...) {
    // A refused push leaves the run sound, once the frames before it are out of the way.
    try {
      pull_down_to(0);
      run.pull(std::chrono::nanoseconds(0));
    } catch (...) {
      kept.run.reset();
    }
    throw;
  }
  return results;
}

}  // namespace zerohop
