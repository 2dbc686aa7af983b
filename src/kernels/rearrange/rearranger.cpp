#include "kernels/rearrange/rearranger.hpp"

#include <algorithm>

#include "core/invariant.hpp"

namespace zerohop {
namespace {

StridedElements elements_of(const Tensor& tensor) {
  StridedElements elements{tensor.data<std::byte>(), tensor.type()};
  std::ranges::copy(tensor.strides(), elements.strides);
  return elements;
}

}  // namespace

void Rearranger::enqueue(const Tensor& from, const Tensor& to) {
  ensure(from.shape() == to.shape(), "a tensor was copied to one of another shape");
  RearrangeJob job{.from = elements_of(from),
                   .to = elements_of(to),
                   .rank = from.shape().rank(),
                   .bytes = static_cast<int>(size_of(from.type())),
                   .elements = from.shape().elements()};
  if (job.elements == 0) {
    return;
  }
  if (from.type() == to.type() && from.is_dense() && to.is_dense()) {
    queue_.copy(from.buffer().slice(0, job.elements * job.bytes), to.buffer());
    return;
  }
  std::ranges::copy(from.shape(), job.extents);
  launch(job);
}

Tensor item_of(const Tensor& batch, int item) {
  Shape shape = batch.shape();
  shape[0] = 1;
  const Buffer& whole = batch.buffer();
  const std::size_t skipped = item * batch.strides()[0] * size_of(batch.type());
  return {whole.slice(skipped, whole.size() - skipped), batch.type(), shape, batch.strides()};
}

}  // namespace zerohop
