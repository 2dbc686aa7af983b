#include <exception>
#include <map>
#include <memory>
#include <type_traits>
#include <utility>

#include <fmt/format.h>

#include "core/cuda/cuda_support.hpp"
#include "core/driver_turn.hpp"
#include "core/implementations.hpp"
#include "core/invariant.hpp"
#include "core/scope_exit.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/trials.hpp"
#include "engine/cuda/tuner.hpp"
#include "engine/native/native_network.hpp"

namespace zerohop::native {
namespace {

using ExecutableGraph = std::shared_ptr<CUgraphExec_st>;

struct Task {
  std::string kernel;
  Launch launch;
};

/// Captures each step behind only those that it needs, so that branches run side by side.
void capture_steps(const Plan& plan, const std::vector<Task>& tasks, cudaStream_t stream) {
  std::vector<std::vector<cudaGraphNode_t>> last_nodes;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    std::vector<cudaGraphNode_t> needed;
    for (const int earlier : plan.steps[index].after) {
      needed.insert(needed.end(), last_nodes[earlier].begin(), last_nodes[earlier].end());
    }
    check(cudaStreamUpdateCaptureDependencies(stream, needed.data(), nullptr, needed.size(),
                                              cudaStreamSetCaptureDependencies),
          "order the network's steps");
    tasks[index].launch(stream);

    cudaStreamCaptureStatus status{};
    const cudaGraphNode_t* nodes = nullptr;
    const cudaGraphEdgeData* edges = nullptr;
    std::size_t count = 0;
    check(cudaStreamGetCaptureInfo(stream, &status, nullptr, nullptr, &nodes, &edges, &count),
          "order the network's steps");
    last_nodes.emplace_back(nodes, nodes + count);
  }
  // A capture may end only once the stream is behind every branch.
  std::vector<cudaGraphNode_t> all;
  for (const std::vector<cudaGraphNode_t>& nodes : last_nodes) {
    all.insert(all.end(), nodes.begin(), nodes.end());
  }
  check(cudaStreamUpdateCaptureDependencies(stream, all.data(), nullptr, all.size(),
                                            cudaStreamSetCaptureDependencies),
        "join the network's branches");
}

/// Null if another thread spoilt the capture.
ExecutableGraph try_capture(const Plan& plan, const std::vector<Task>& tasks, cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  const ScopeExit destroyer([&graph] {
    if (graph != nullptr) {
      cudaGraphDestroy(graph);
    }
  });
  std::exception_ptr failure;
  cudaError_t status = cudaSuccess;
  {
    const DriverTurn turn(DriverTurn::For::Capture);
    // The default mode would forbid other threads to allocate or wait meanwhile.
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "start a capture");
    try {
      capture_steps(plan, tasks, stream);
    } catch (...) {
      failure = std::current_exception();
    }
    status = cudaStreamEndCapture(stream, &graph);
  }
  if (status == cudaErrorStreamCaptureInvalidated) {
    cudaGetLastError();
    return nullptr;
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  check(status, "capture the network");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph), "prepare the network's graph");
  return {executable, cudaGraphExecDestroy};
}

// A user's own thread takes no turns, and may wait for the whole GPU at any time.
ExecutableGraph capture(const Plan& plan, const std::vector<Task>& tasks, cudaStream_t stream) {
  constexpr int kAttempts = 100;
  ExecutableGraph graph;
  for (int attempt = 0; attempt < kAttempts && !graph; ++attempt) {
    graph = try_capture(plan, tasks, stream);
  }
  check(graph ? cudaSuccess : cudaErrorStreamCaptureInvalidated, "capture the network");
  return graph;
}

class CudaNetwork final : public NativeNetwork {
 public:
  CudaNetwork(Queue& queue, const Config& config)
      : queue_(queue),
        plan_(config.plan),
        arena_(queue.device().allocate(plan_->arena_bytes, Purpose::Device)),
        constants_(queue.device().allocate(plan_->constants.size(), Purpose::Device)),
        inputs_(plan_->tensors_in(arena_, plan_->inputs)),
        outputs_(plan_->tensors_in(arena_, plan_->outputs)) {
    const Buffer host = Buffer::allocate(constants_.size());
    std::ranges::copy(plan_->constants, host.data());
    queue.copy(host, constants_);
    queue.synchronize();

    tuning_ = choose_kernels(queue, convolutions(), config);
    detail_ = fmt::format("{}, {} steps in a CUDA graph, {}", plan_->precision(),
                          plan_->steps.size(), tuning_->detail);

    cudaStream_t stream = stream_of(queue);
    check(cudaMemsetAsync(arena_.data(), 0, arena_.size(), stream), "clear the network's memory");
    for (const Step& step : plan_->steps) {
      tasks_.push_back(make_task(step));
      // Kernels load when they first run, which is better done outside the capture.
      tasks_.back().launch(stream);
    }
    graph_ = capture(*plan_, tasks_, stream);
    check(cudaGraphUpload(graph_.get(), stream), "upload the network's graph");
    queue.synchronize();
  }

  std::span<const Tensor> inputs() const override { return inputs_; }
  std::span<const Tensor> outputs() const override { return outputs_; }
  const Plan& plan() const override { return *plan_; }
  std::string detail() const override { return detail_; }

  // Kernels tuned for a smaller batch would round differently, so every batch runs in full.
  void enqueue(int count) override {
    ensure(count >= 0 && count <= plan_->batch, "a network was given more items than its batch");
    check(cudaGraphLaunch(graph_.get(), stream_of(queue_)), "run the network");
  }

  std::vector<StepTime> time_steps() override {
    std::vector<StepTime> times;
    times.reserve(tasks_.size());
    for (const Task& task : tasks_) {
      times.push_back({task.kernel, time_launch(queue_, task.launch)});
    }
    return times;
  }

 private:
  Operand operand_of(const View& view) const {
    const Storage& storage = plan_->storage_of(view);
    std::byte* start = (storage.is_constant ? constants_ : arena_).data() + storage.offset;
    return {start + view.layout.offset * storage.element_bytes(), storage.format,
            storage.item_stride(), view.layout};
  }

  Operands operands_of(const Step& step) const {
    Operands operands{.batch = plan_->batch, .output = operand_of(step.output)};
    for (const View& input : step.inputs) {
      operands.inputs.push_back(operand_of(input));
    }
    return operands;
  }

  /// One for each signature.
  std::map<std::string, Convolution> convolutions() const {
    std::map<std::string, Convolution> layers;
    for (const Step& step : plan_->steps) {
      if (const auto* convolve = std::get_if<Convolve>(&step.computation)) {
        layers.try_emplace(signature(*plan_, step), *convolve, operands_of(step));
      }
    }
    return layers;
  }

  Task convolution_task(const Convolution& layer, const ChosenKernel& chosen) const {
    const std::size_t bytes = chosen.kernel->workspace_bytes();
    const Buffer workspace =
        bytes == 0 ? Buffer() : queue_.device().allocate(bytes, Purpose::Device);
    chosen.kernel->prepare(layer, workspace.data(), stream_of(queue_));
    return {chosen.name(), [layer, workspace, kernel = chosen.kernel](cudaStream_t stream) {
              kernel->launch(layer, workspace.data(), stream);
            }};
  }

  Task make_task(const Step& step) const {
    const Operands operands = operands_of(step);
    const auto task_for = [&]<class Kind>(const Kind& kind) -> Task {
      if constexpr (std::is_same_v<Kind, Convolve>) {
        return convolution_task({kind, operands}, tuning_->kernels.at(signature(*plan_, step)));
      } else {
        return {"own", [kind, operands](cudaStream_t stream) { launch(kind, operands, stream); }};
      }
    };
    return std::visit(task_for, step.computation);
  }

  Queue& queue_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const Tuning> tuning_;
  std::vector<Task> tasks_;
  ExecutableGraph graph_;
  /// Freed before the kernels are: that waits for a batch that is still running.
  Buffer arena_;
  Buffer constants_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::string detail_;
};

const Provide<NativeNetwork, CudaNetwork> kCudaNetwork(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop::native
