#pragma once

#include <memory>
#include <vector>

#include "core/device_context.hpp"
#include "core/worker_pool.hpp"
#include "engine/network.hpp"
#include "engine/onnxruntime/session.hpp"

namespace zerohop::ort {

/// Runs a batch through one provider, from and into dense tensors of its own.
///
/// The batch is cut into groups that never change, one call each, so an item's bytes do not depend
/// on how full the batch is. On the CPU the groups run side by side.
class Runner {
 public:
  /// Allocates the tensors for `purpose` on the queue's device.
  Runner(Queue& queue, const NetworkRequest& request, Provider provider, Purpose purpose);

  const std::vector<Tensor>& inputs() const { return inputs_; }
  const std::vector<Tensor>& outputs() const { return outputs_; }
  int workers() const { return pool_.size(); }
  int threads_per_worker() const { return threads_; }

  /// As Session::run, for the first `count` items.
  void run(int count);

 private:
  Tensor allocate(Queue& queue, DataType type, Shape shape, Purpose purpose) const;
  std::vector<Tensor> group_of(const std::vector<Tensor>& tensors, int group) const;

  int batch_;
  int group_size_;
  int groups_;
  WorkerPool pool_;
  int threads_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
  std::vector<std::unique_ptr<Session>> sessions_;
  std::vector<std::shared_ptr<Session::Binding>> bindings_;
};

}  // namespace zerohop::ort
