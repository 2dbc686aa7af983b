#include "engine/runner_network.hpp"

#include <utility>

namespace zerohop {
namespace {

class DirectNetwork final : public Network {
 public:
  DirectNetwork(Queue& queue, std::shared_ptr<Runner> runner, Route route)
      : queue_(queue), runner_(std::move(runner)), route_(route) {}

  std::span<const Tensor> inputs() const override { return runner_->inputs(); }
  std::span<const Tensor> outputs() const override { return runner_->outputs(); }

  void enqueue(int count) override {
    if (route_ == Route::Cpu) {
      queue_.submit([runner = runner_, count] { runner->run(count); });
    } else {
      runner_->run(count);
    }
  }

 private:
  Queue& queue_;
  std::shared_ptr<Runner> runner_;
  Route route_;
};

class StagedNetwork final : public Network {
 public:
  StagedNetwork(Queue& queue, std::shared_ptr<Runner> runner)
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
  std::shared_ptr<Runner> runner_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
};

}  // namespace

Purpose purpose_on(Route route) {
  return route == Route::Staged ? Purpose::Staging : Purpose::Device;
}

std::string_view describe_copies(Route route) {
  return route == Route::Staged ? ", with each batch copied to the host and back" : "";
}

std::unique_ptr<Network> as_network(Queue& queue, std::shared_ptr<Runner> runner, Route route) {
  if (route == Route::Staged) {
    return std::make_unique<StagedNetwork>(queue, std::move(runner));
  }
  return std::make_unique<DirectNetwork>(queue, std::move(runner), route);
}

}  // namespace zerohop
