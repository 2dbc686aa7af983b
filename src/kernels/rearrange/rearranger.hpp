#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"
#include "core/half.hpp"
#include "core/queue.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

/// One end of a copy. Strides count elements.
struct StridedElements {
  std::byte* data = nullptr;
  DataType type = DataType::Float32;
  std::int64_t strides[Shape::kMaxRank] = {};
};

struct RearrangeJob {
  StridedElements from;
  StridedElements to;
  std::int64_t extents[Shape::kMaxRank] = {};
  int rank = 0;
  /// Of an element, when the types are equal.
  int bytes = 0;
  std::int64_t elements = 0;
};

ZEROHOP_SHARED float load_real(const StridedElements& from, std::int64_t offset) {
  if (from.type == DataType::Float16) {
    return static_cast<float>(reinterpret_cast<const Half*>(from.data)[offset]);
  }
  if (from.type == DataType::Float32) {
    return reinterpret_cast<const float*>(from.data)[offset];
  }
  return static_cast<float>(reinterpret_cast<const double*>(from.data)[offset]);
}

ZEROHOP_SHARED void store_real(const StridedElements& to, std::int64_t offset, float value) {
  if (to.type == DataType::Float16) {
    reinterpret_cast<Half*>(to.data)[offset] = static_cast<Half>(value);
  } else if (to.type == DataType::Float32) {
    reinterpret_cast<float*>(to.data)[offset] = value;
  } else {
    reinterpret_cast<double*>(to.data)[offset] = value;
  }
}

/// Copies the element that is number `index` in row-major order.
ZEROHOP_SHARED void rearrange_element(const RearrangeJob& job, std::int64_t index) {
  std::int64_t from = 0;
  std::int64_t to = 0;
  for (int axis = job.rank - 1; axis >= 0; --axis) {
    const std::int64_t place = index % job.extents[axis];
    index /= job.extents[axis];
    from += place * job.from.strides[axis];
    to += place * job.to.strides[axis];
  }
  if (job.from.type != job.to.type) {
    store_real(job.to, to, load_real(job.from, from));
    return;
  }
  for (int byte = 0; byte < job.bytes; ++byte) {
    job.to.data[to * job.bytes + byte] = job.from.data[from * job.bytes + byte];
  }
}

/// Copies elements between tensors on one device, such as a sample's and a network's own.
class Rearranger {
 public:
  struct Config {};

  explicit Rearranger(Queue& queue) : queue_(queue) {}
  virtual ~Rearranger() = default;

  /// Their shapes are equal. Their strides may differ, and so may their floating-point types.
  /// Padding between the elements of `to` stays as it is.
  void enqueue(const Tensor& from, const Tensor& to);

 protected:
  Queue& queue() const { return queue_; }
  /// The job has at least one element.
  virtual void launch(const RearrangeJob& job) = 0;

 private:
  Queue& queue_;
};

/// A view of one item of a batch, with a leading axis of 1.
Tensor item_of(const Tensor& batch, int item);

}  // namespace zerohop
