#include "engine/onnxruntime/runner.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "core/arithmetic.hpp"
#include "core/cpu_device.hpp"
#include "core/digest.hpp"
#include "core/files.hpp"
#include "core/invariant.hpp"
#include "engine/onnxruntime/networks.hpp"

namespace zerohop::ort {
namespace {

int choose_group_size(const NetworkRequest& request, Provider provider) {
  for (const TensorSpec& input : request.file->inputs) {
    if (input.shape.rank() > 0 && input.shape[0] != Shape::kDynamic) {
      return static_cast<int>(input.shape[0]);
    }
  }
  // Cores do better on an item each than all on one batch.
  return provider == Provider::Cpu ? 1 : request.batch;
}

SessionOptions session_options(Queue& queue, const NetworkRequest& request, Provider provider,
                               int threads) {
  if (provider == Provider::Cpu) {
    return {.threads = threads};
  }
  std::string setting = fmt::format("{} {} {}", queue.device().name(), version(), request.batch);
  for (const Shape& shape : request.input_shapes) {
    setting += to_string(shape);
  }
  return {
      .provider = provider,
      .gpu = queue.device().device().index,
      .stream = queue.native_handle(),
      .engine_folder = request.cache_folder / "tensorrt" / request.file->hash / digest(setting)};
}

void fill(Queue& queue, const Tensor& batch, const Tensor& item) {
  const std::size_t bytes = item.shape().elements() * size_of(item.type());
  for (std::size_t offset = 0; offset < batch.buffer().size(); offset += bytes) {
    queue.copy(item.buffer().slice(0, bytes), batch.buffer().slice(offset, bytes));
  }
  queue.synchronize();
}

}  // namespace

Runner::Runner(Queue& queue, const NetworkRequest& request, Provider provider, Purpose purpose)
    : batch_(request.batch),
      group_size_(choose_group_size(request, provider)),
      groups_(divide_up(batch_, group_size_)),
      pool_(provider == Provider::Cpu ? std::min(groups_, available_cores()) : 1),
      threads_(std::max(1, available_cores() / pool_.size())) {
  const OnnxFile& file = *request.file;
  const SessionOptions options = session_options(queue, request, provider, threads_);
  // Threads belong to a session, so workers can share one only if they need none.
  sessions_.resize(threads_ == 1 ? 1 : pool_.size());
  pool_.for_each(static_cast<int>(sessions_.size()), [&](int index, int /*worker*/) {
    sessions_[index] = std::make_unique<Session>(request.file, options);
  });
  Session& session = *sessions_.front();

  for (std::size_t index = 0; index < file.inputs.size(); ++index) {
    inputs_.push_back(
        allocate(queue, file.inputs[index].type, request.input_shapes[index], purpose));
  }
  for (std::size_t index = 0; index < request.example.size(); ++index) {
    fill(queue, inputs_[index], request.example[index]);
  }
  for (const Tensor& result : session.evaluate(group_of(inputs_, 0))) {
    const Shape& shape = result.shape();
    if (shape.rank() == 0 || shape[0] != group_size_) {
      throw NoBatchAxis(
          Error("model.unsupported",
                fmt::format("output '{}' of {} has shape {} for a batch of {}",
                            file.outputs[outputs_.size()].name, quoted(file.path), to_string(shape),
                            group_size_),
                "export it with the batch as the first axis of every output")
              .with_values(to_string(shape), fmt::format("a first axis of {}", group_size_)));
    }
    outputs_.push_back(allocate(queue, result.type(), shape, purpose));
  }
  for (int group = 0; group < groups_; ++group) {
    bindings_.push_back(session.bind(group_of(inputs_, group), group_of(outputs_, group)));
  }
}

void Runner::run(int count) {
  ensure(count >= 0 && count <= batch_, "a network was given more items than its batch");
  pool_.for_each(divide_up(count, group_size_), [this](int group, int worker) {
    sessions_[worker % sessions_.size()]->run(*bindings_[group]);
  });
}

/// Zeroed, and with room to fill the last group.
Tensor Runner::allocate(Queue& queue, DataType type, Shape shape, Purpose purpose) const {
  shape[0] = groups_ * group_size_;
  const Buffer zeros = Buffer::allocate(shape.elements() * size_of(type));
  std::memset(zeros.data(), 0, zeros.size());
  const Buffer buffer = queue.device().allocate(zeros.size(), purpose);
  queue.copy(zeros, buffer);
  queue.synchronize();
  shape[0] = batch_;
  return {buffer, type, shape};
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

}  // namespace zerohop::ort
