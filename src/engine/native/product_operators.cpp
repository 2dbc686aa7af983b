#include <algorithm>
#include <cmath>

#include "engine/native/operators.hpp"

namespace zerohop::native {
namespace {

/// A constant matrix with fewer rows and columns is more likely geometry than a layer, and its
/// product is left in FP32.
constexpr std::int64_t kNarrowestLayer = 16;

/// A dense layer is a 1x1 convolution, and so runs on the same tensor cores. `weights` is a
/// constant [filters, depth]. The rewrites find its bias.
NodeId dense(Call& call, NodeId rows, NodeId weights) {
  const Shape shape = call.shape_of(rows);
  const Shape filters = call.shape_of(weights);
  call.require(shape[shape.rank() - 1] == filters[1], "weights that fit the input");
  return call.add(
      Convolve{.is_dense = true},
      {rows, call.reshape(weights, {filters[0], filters[1], 1, 1}), call.filled({filters[0]}, 0)},
      with_extent(shape, shape.rank() - 1, filters[0]));
}

bool is_a_layer(const Call& call, NodeId rows, NodeId weights) {
  const Shape shape = call.shape_of(weights);
  // A table of positions is an outer product of constants, which is folded.
  const bool is_folded =
      call.graph()[rows].as<Constant>() && std::ranges::min(shape) < kNarrowestLayer;
  return call.graph()[weights].as<Constant>() && shape.rank() == 2 &&
         std::ranges::max(shape) >= kNarrowestLayer && !is_folded;
}

NodeId turned(Call& call, NodeId matrices) {
  return call.transpose(matrices, matrix_transpose(call.shape_of(matrices).rank()));
}

/// With `is_turned`, the right matrices are stored transposed.
NodeId multiply(Call& call, NodeId left, NodeId right, bool is_turned = false) {
  call.require(call.shape_of(left).rank() >= 2 && call.shape_of(right).rank() >= 2,
               "matrices, and no vectors");
  if (is_a_layer(call, left, right)) {
    return dense(call, left, is_turned ? right : turned(call, right));
  }
  right = is_turned ? turned(call, right) : right;
  const Shape rows = call.shape_of(left);
  const Shape columns = call.shape_of(right);
  call.require(rows[rows.rank() - 1] == columns[columns.rank() - 2],
               "matrices that fit each other");
  return call.add(MatMul{}, {left, right},
                  call.broadcast_shape(with_extent(rows, rows.rank() - 1, 1),
                                       with_extent(columns, columns.rank() - 2, 1)));
}

NodeId scaled(Call& call, NodeId source, double factor) {
  return factor == 1 ? source : call.apply(Function::Mul, {source, call.number(factor)});
}

Results mat_mul(Call& call) {
  return {multiply(call, call.input(0), call.input(1))};
}

Results gemm(Call& call) {
  call.require(
      call.shape(0).rank() == 2 && call.shape(1).rank() == 2 && call.integer("transA", 0) == 0,
      "two matrices, the first not transposed");
  const NodeId product =
      scaled(call, multiply(call, call.input(0), call.input(1), call.integer("transB", 0) != 0),
             call.real("alpha", 1));
  if (!call.has_input(2)) {
    return {product};
  }
  return {call.apply(Function::Add, {product, scaled(call, call.input(2), call.real("beta", 1))})};
}

/// Older exporters write an outer product so.
Results einsum(Call& call) {
  const std::string text = call.text("equation", "");
  call.require(text.size() == 7 && text[0] != text[2] &&
                   text == std::string{text[0], ',', text[2], '-', '>', text[0], text[2]} &&
                   call.shape(0).rank() == 1 && call.shape(1).rank() == 1,
               "an outer product of two vectors, such as 'i,j->ij',");
  const NodeId column = call.reshape(call.input(0), {call.shape(0)[0], 1});
  return {call.apply(Function::Mul, {column, call.input(1)})};
}

/// It is spelt out here, and the rewrites find it again, as they do in older files.
Results attention(Call& call) {
  enum Operand { Queries, Keys, Values, Mask, PastKeys };
  call.require(call.input_count() <= PastKeys && call.integer("is_causal", 0) == 0 &&
                   call.real("softcap", 0) == 0,
               "no cache, no causal mask and no softcap");
  const Shape shape = call.shape(Queries);
  call.require(shape.rank() == 4, "an axis of heads");
  const double scale = call.real("scale", 1 / std::sqrt(static_cast<double>(shape[3])));
  NodeId scores = scaled(call, multiply(call, call.input(Queries), call.input(Keys), true), scale);
  if (call.has_input(Mask)) {
    const NodeId mask = call.input(Mask);
    scores = call.graph().holds_integers(mask)
                 ? call.apply(Function::Select, {mask, scores, call.number(-HUGE_VAL)})
                 : call.apply(Function::Add, {scores, mask});
  }
  const Shape table = call.shape_of(scores);
  return {multiply(call, call.add(Softmax{table.rank() - 1}, {scores}, table), call.input(Values))};
}

}  // namespace

OperatorTable product_operators() {
  return {{"Attention", attention}, {"Einsum", einsum}, {"Gemm", gemm}, {"MatMul", mat_mul}};
}

}  // namespace zerohop::native
