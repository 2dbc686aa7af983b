#include <set>

#include "engine/native/operators.hpp"

namespace zerohop::native {
namespace {

Results mat_mul(Call& call) {
  Shape left = call.shape(0);
  Shape right = call.shape(1);
  call.require(
      left.rank() >= 2 && right.rank() >= 2 && left[left.rank() - 1] == right[right.rank() - 2],
      "matrices that fit each other");
  left[left.rank() - 1] = 1;
  right[right.rank() - 2] = 1;
  return {call.add(MatMul{}, {call.input(0), call.input(1)}, call.broadcast_shape(left, right))};
}

/// A dense layer is a 1x1 convolution of one pixel, and so runs on the same tensor cores.
Results gemm(Call& call) {
  const auto is_one = [&](const char* name) {
    const Node* const value = call.attribute(name);
    return value == nullptr || *value->as<Constant>()->elements == std::vector{1.0};
  };
  const Shape row = call.shape(0);
  const Shape stored = call.shape(1);
  call.constant(1);
  call.require(is_one("alpha") && is_one("beta") && call.integer("transA", 0) == 0 &&
                   row.rank() == 2 && row[0] == 1 && stored.rank() == 2,
               "one row for each item, and alpha and beta of 1");
  const NodeId weights = call.integer("transB", 0) != 0
                             ? call.input(1)
                             : call.add(Transpose{{1, 0}}, {call.input(1)}, {stored[1], stored[0]});
  const Shape result{1, call.graph()[weights].shape[0]};
  call.require(call.graph()[weights].shape[1] == row[1], "weights that fit the input");

  NodeId bias = call.add(Constant({0.0}), {}, {});
  if (call.has_input(2)) {
    call.constant(2);
    call.require(call.broadcast_shape(call.shape(2), result) == result, "a bias for each output");
    bias = call.input(2);
  }
  const NodeId sums =
      call.add(Convolve{},
               {call.add(Reshape{}, {call.input(0)}, {1, row[1], 1, 1}),
                call.add(Reshape{}, {weights}, {result[1], row[1], 1, 1}),
                call.add(Reshape{}, {call.add(Expand{}, {bias}, result)}, {result[1]})},
               {1, result[1], 1, 1});
  return {call.add(Reshape{}, {sums}, result)};
}

bool is_a_power(const Node& node) {
  const auto* const elementwise = node.as<Elementwise>();
  return elementwise != nullptr &&
         (elementwise->function == Function::Pow ||
          (elementwise->function == Function::Mul && node.inputs[0] == node.inputs[1]));
}

/// The mean over the axes from `first` on, as a product with a column of equal weights.
NodeId mean_from(Call& call, int first, bool keeps_axes) {
  // A normalisation that is spelt out squares its input, which FP16 cannot hold from 256 on.
  call.require(!is_a_power(call.graph()[call.input(0)]), "values that are not squared");
  const Shape shape = call.shape(0);
  call.require(first > 0 && first < shape.rank() && shape.elements() > 0,
               "a mean over the last axes of each item");
  const std::int64_t length = Shape(std::span(shape.begin() + first, shape.end())).elements();
  const std::int64_t rows = shape.elements() / length;
  const NodeId share = call.add(Constant({1.0 / static_cast<double>(length)}), {}, {});
  const NodeId means = call.add(MatMul{},
                                {call.add(Reshape{}, {call.input(0)}, {1, rows, length}),
                                 call.add(Expand{}, {share}, {length, 1})},
                                {1, rows, 1});
  Integers extents(shape.begin(), shape.begin() + first);
  extents.resize(keeps_axes ? shape.rank() : first, 1);
  return call.add(Reshape{}, {means}, call.to_shape(extents));
}

Results global_average_pool(Call& call) {
  return {mean_from(call, 2, true)};
}

Results reduce_mean(Call& call) {
  const int rank = call.shape(0).rank();
  std::set<int> axes;
  for (const std::int64_t axis : call.list("axes", 1, {})) {
    axes.insert(call.axis(axis, rank));
  }
  const int first = rank - static_cast<int>(axes.size());
  call.require(!axes.empty() && *axes.begin() == first, "a mean over the last axes of each item");
  return {mean_from(call, first, call.integer("keepdims", 1) != 0)};
}

}  // namespace

OperatorTable product_operators() {
  return {
      {"Gemm", gemm},
      {"GlobalAveragePool", global_average_pool},
      {"MatMul", mat_mul},
      {"ReduceMean", reduce_mean},
  };
}

}  // namespace zerohop::native
