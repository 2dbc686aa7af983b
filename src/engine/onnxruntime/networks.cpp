#include "engine/onnxruntime/networks.hpp"

#include <utility>

#include <fmt/format.h>

#include "engine/onnxruntime/runner.hpp"

namespace zerohop::ort {
namespace {

class DirectNetwork final : public Network {
 public:
  DirectNetwork(Queue& queue, std::shared_ptr<Runner> runner, Provider provider)
      : queue_(queue), runner_(std::move(runner)), provider_(provider) {}

  std::span<const Tensor> inputs() const override { return runner_->inputs(); }
  std::span<const Tensor> outputs() const override { return runner_->outputs(); }

  void enqueue(int count) override {
    if (provider_ == Provider::Cpu) {
      queue_.submit([runner = runner_, count] { runner->run(count); });
    } else {
      runner_->run(count);
    }
  }

 private:
  Queue& queue_;
  std::shared_ptr<Runner> runner_;
  Provider provider_;
};

class StagedNetwork final : public Network {
 public:
  StagedNetwork(Queue& queue, std::unique_ptr<Runner> runner)
      : queue_(queue),
        runner_(std::move(runner)),
        inputs_(twins_on_device(runner_->inputs())),
        outputs_(twins_on_device(runner_->outputs())) {}

  std::span<const Tensor> inputs() const override { return inputs_; }
  std::span<const Tensor> outputs() const override { return outputs_; }

  void enqueue(int count) override {
    copy_items(inputs_, runner_->inputs(), count);
    // This also waits for the last batch's outputs to leave the host.
    queue_.synchronize();
    runner_->run(count);
    copy_items(runner_->outputs(), outputs_, count);
  }

 private:
  std::vector<Tensor> twins_on_device(const std::vector<Tensor>& tensors) const {
    std::vector<Tensor> twins;
    for (const Tensor& tensor : tensors) {
      const Buffer buffer = queue_.device().allocate(tensor.buffer().size(), Purpose::Device);
      twins.emplace_back(buffer, tensor.type(), tensor.shape());
    }
    return twins;
  }

  void copy_items(const std::vector<Tensor>& from, const std::vector<Tensor>& to, int count) {
    for (std::size_t index = 0; index < from.size(); ++index) {
      const Tensor& source = from[index];
      const std::size_t bytes = count * source.strides()[0] * size_of(source.type());
      queue_.copy(source.buffer().slice(0, bytes), to[index].buffer());
    }
  }

  Queue& queue_;
  std::unique_ptr<Runner> runner_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
};

std::string describe(const Runner& runner, Provider provider) {
  if (provider == Provider::Cpu) {
    return fmt::format("ONNX Runtime {}, CPU provider, {} x {} threads", version(),
                       runner.workers(), runner.threads_per_worker());
  }
  return fmt::format("ONNX Runtime {}, {}", version(),
                     provider == Provider::Cuda ? "CUDA provider" : "TensorRT provider, FP16");
}

}  // namespace

OpenedNetwork open_direct(Queue& queue, const NetworkRequest& request, Provider provider) {
  const auto runner = std::make_shared<Runner>(queue, request, provider, Purpose::Device);
  return {std::make_unique<DirectNetwork>(queue, runner, provider),
          provider == Provider::TensorRt ? Backend::TensorRt : Backend::OnnxRuntime,
          describe(*runner, provider), provider != Provider::Cpu};
}

OpenedNetwork open_staged(Queue& queue, const NetworkRequest& request) {
  auto runner = std::make_unique<Runner>(queue, request, Provider::Cpu, Purpose::Staging);
  const std::string detail =
      describe(*runner, Provider::Cpu) + ", with each batch copied to the host and back";
  return {std::make_unique<StagedNetwork>(queue, std::move(runner)), Backend::OnnxRuntime, detail};
}

}  // namespace zerohop::ort
