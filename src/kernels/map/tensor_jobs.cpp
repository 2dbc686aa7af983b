#include "kernels/map/tensor_jobs.hpp"

#include <functional>
#include <numeric>

namespace zerohop {
namespace {

/// The product of the extents of the axes in [first, end).
std::int64_t product(const Shape& shape, int first, int end) {
  return std::accumulate(shape.begin() + first, shape.begin() + end, std::int64_t{1},
                         std::multiplies<>());
}

}  // namespace

CastJob CastJob::of(const Tensor& from, const Tensor& to) {
  return {{1, from.shape().elements()}, DenseElements::of(from), DenseElements::of(to)};
}

QuantizeJob QuantizeJob::of(const Tensor& from, const Tensor& to, const Buffer& table, int axis) {
  const Shape& shape = from.shape();
  const auto entries = static_cast<std::int64_t>(table.size() / sizeof(Quantization));
  const int row_axes = entries == 1 ? 0 : axis + 1;
  return {.grid = {product(shape, 0, row_axes), product(shape, row_axes, shape.rank())},
          .from = DenseElements::of(from),
          .to = DenseElements::of(to),
          .table = table.as<Quantization>(),
          .table_size = entries};
}

ArgMaxJob ArgMaxJob::of(const Tensor& from, const Tensor& to, int axis) {
  const Shape& shape = from.shape();
  return {.grid = {product(shape, 0, axis), product(shape, axis + 1, shape.rank())},
          .length = shape[axis],
          .from = DenseElements::of(from),
          .to = to.data<std::int64_t>()};
}

}  // namespace zerohop
