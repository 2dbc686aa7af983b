#include "engine/runner.hpp"

#include <cstring>

#include <fmt/format.h>

#include "core/arithmetic.hpp"
#include "core/files.hpp"
#include "core/invariant.hpp"

namespace zerohop {
namespace {

int choose_group_size(const OnnxFile& file, int usual) {
  for (const TensorSpec& input : file.inputs) {
    if (input.shape.rank() > 0 && input.shape[0] != Shape::kDynamic) {
      return static_cast<int>(input.shape[0]);
    }
  }
  return usual;
}

void fill(Queue& queue, const Tensor& batch, const Tensor& item) {
  const std::size_t bytes = item.shape().elements() * size_of(item.type());
  for (std::size_t offset = 0; offset < batch.buffer().size(); offset += bytes) {
    queue.copy(item.buffer().slice(0, bytes), batch.buffer().slice(offset, bytes));
  }
  queue.synchronize();
}

}  // namespace

Runner::Runner(Queue& queue, const NetworkRequest& request, Purpose purpose, int usual_group_size)
    : queue_(queue),
      file_(request.file),
      purpose_(purpose),
      batch_(request.batch),
      group_size_(choose_group_size(*file_, usual_group_size)),
      groups_(divide_up(batch_, group_size_)) {
  for (std::size_t index = 0; index < file_->inputs.size(); ++index) {
    inputs_.push_back(allocate(file_->inputs[index].type, request.input_shapes[index]));
  }
  for (std::size_t index = 0; index < request.example.size(); ++index) {
    fill(queue, inputs_[index], request.example[index]);
  }
}

void Runner::run(int count) {
  ensure(count >= 0 && count <= batch_, "a network was given more items than its batch");
  run_groups(divide_up(count, group_size_));
}

std::vector<Tensor> Runner::group_of(const std::vector<Tensor>& tensors, int group) const {
  std::vector<Tensor> parts;
  for (const Tensor& tensor : tensors) {
    Shape shape = tensor.shape();
    shape[0] = group_size_;
    const std::size_t bytes = shape.elements() * size_of(tensor.type());
    parts.emplace_back(tensor.buffer().slice(group * bytes, bytes), tensor.type(), shape);
  }
  return parts;
}

void Runner::add_output(const Shape& shape) {
  const TensorSpec& spec = file_->outputs[outputs_.size()];
  if (shape.rank() == 0 || shape[0] != group_size_) {
    throw NoBatchAxis(
        Error("model.unsupported",
              fmt::format("output '{}' of {} has shape {} for a batch of {}", spec.name,
                          quoted(file_->path), to_string(shape), group_size_),
              "export it with the batch as the first axis of every output")
            .with_values(to_string(shape), fmt::format("a first axis of {}", group_size_)));
  }
  outputs_.push_back(allocate(spec.type, shape));
}

/// Zeroed, and with room to fill the last group.
Tensor Runner::allocate(DataType type, Shape shape) const {
  shape[0] = groups_ * group_size_;
  const Buffer zeros = Buffer::allocate(shape.elements() * size_of(type));
  std::memset(zeros.data(), 0, zeros.size());
  const Buffer buffer = queue_.device().allocate(zeros.size(), purpose_);
  queue_.copy(zeros, buffer);
  queue_.synchronize();
  shape[0] = batch_;
  return {buffer, type, shape};
}

}  // namespace zerohop
