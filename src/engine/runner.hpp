#pragma once

#include <memory>
#include <vector>

#include "core/device_context.hpp"
#include "engine/network.hpp"
#include "zerohop/error.hpp"

namespace zerohop {

/// What opening throws for an output whose first axis is not the batch.
struct NoBatchAxis : Error {
  explicit NoBatchAxis(const Error& error) : Error(error) {}
};

/// Runs a batch through a third party's runtime, from and into dense tensors of its own.
///
/// The batch is cut into groups that never change, one call each, so an item's bytes do not depend
/// on how full the batch is. On the CPU the groups run side by side.
class Runner {
 public:
  virtual ~Runner() = default;

  const std::vector<Tensor>& inputs() const { return inputs_; }
  const std::vector<Tensor>& outputs() const { return outputs_; }

  /// Runs the first `count` items. On the CPU their outputs are written when it returns; on a GPU
  /// the work is only enqueued.
  void run(int count);

 protected:
  /// Allocates the inputs for `purpose` on the queue's device, filled with the request's example.
  /// A group is the batch that the file was exported with, or else `usual_group_size`.
  Runner(Queue& queue, const NetworkRequest& request, Purpose purpose, int usual_group_size);

  int groups() const { return groups_; }
  std::vector<Tensor> group_of(const std::vector<Tensor>& tensors, int group) const;
  /// Allocates the file's next output, given its shape for one group. Throws NoBatchAxis.
  void add_output(const Shape& shape);

 private:
  virtual void run_groups(int count) = 0;
  Tensor allocate(DataType type, Shape shape) const;

  Queue& queue_;
  std::shared_ptr<const OnnxFile> file_;
  Purpose purpose_;
  int batch_;
  int group_size_;
  int groups_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> outputs_;
};

}  // namespace zerohop
