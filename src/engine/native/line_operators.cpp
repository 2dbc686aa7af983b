#include <algorithm>
#include <numeric>

#include "engine/native/operators.hpp"

namespace zerohop::native {
namespace {

/// The node with its axes from `first` to just before `end` as one.
NodeId join_axes(Call& call, NodeId source, int first, int end) {
  const Shape shape = call.shape_of(source);
  Integers extents = extents_of(shape);
  extents[first] = elements_between(shape, first, end);
  extents.erase(extents.begin() + first + 1, extents.begin() + end);
  return call.reshape(source, Shape(extents));
}

NodeId negated(Call& call, NodeId source) {
  return call.apply(Function::Mul, {source, call.number(-1)});
}

/// Each run of neighbouring axes takes one step.
NodeId reduce_over(Call& call, NodeId source, Reduction kind, const Integers& axes) {
  const Shape shape = call.shape_of(source);
  std::vector<bool> is_reduced(shape.rank());
  for (const std::int64_t axis : axes) {
    is_reduced[call.mixed_axis(axis)] = true;
  }
  for (int end = shape.rank(); end > 0; --end) {
    int first = end;
    while (first > 0 && is_reduced[first - 1]) {
      --first;
    }
    if (first < end) {
      source = join_axes(call, source, first, end);
      source =
          call.add(Reduce{kind, first}, {source}, with_extent(call.shape_of(source), first, 1));
      end = first + 1;
    }
  }

  const bool keeps_axes = call.integer("keepdims", 1) != 0;
  Integers extents;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (keeps_axes || !is_reduced[axis]) {
      extents.push_back(is_reduced[axis] ? 1 : shape[axis]);
    }
  }
  return call.reshape(source, Shape(extents));
}

Integers axes_from(int first, const Shape& shape) {
  Integers axes(std::max(shape.rank() - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Integers read_axes(const Call& call) {
  const Integers axes = call.list("axes", 1, {});
  call.require(!axes.empty() || call.integer("noop_with_empty_axes", 0) == 0, "some axes");
  return axes.empty() ? axes_from(0, call.shape(0)) : axes;
}

template <Reduction kKind>
Results reduce(Call& call) {
  return {reduce_over(call, call.input(0), kKind, read_axes(call))};
}

Results reduce_min(Call& call) {
  const NodeId source = negated(call, call.input(0));
  return {negated(call, reduce_over(call, source, Reduction::Max, read_axes(call)))};
}

Results global_average_pool(Call& call) {
  return {reduce_over(call, call.input(0), Reduction::Mean, axes_from(2, call.shape(0)))};
}

Results arg_max(Call& call) {
  call.require(call.integer("select_last_index", 0) == 0, "the first of equal elements");
  return {reduce_over(call, call.input(0), Reduction::ArgMax, {call.integer("axis", 0)})};
}

Results top_k(Call& call) {
  const Shape shape = call.shape(0);
  const int axis = call.mixed_axis(call.integer("axis", -1));
  const Integers count = call.list("k", 1, {});
  call.require(
      count.size() == 1 && count[0] <= std::min<std::int64_t>(shape[axis], Rank::kMostPlaces),
      "a k of at most 4096 that its input has");
  const Shape result = with_extent(shape, axis, count[0]);
  const NodeId scores =
      call.integer("largest", 1) != 0 ? call.input(0) : negated(call, call.input(0));
  const NodeId places = call.add(Rank{axis}, {scores}, result);
  return {call.add(Pick{axis}, {call.input(0), places}, result), places};
}

Results softmax(Call& call) {
  const Shape shape = call.shape(0);
  const bool flattens = call.opset() < 13;
  const int axis = call.mixed_axis(call.integer("axis", flattens ? 1 : -1));
  const NodeId lines = join_axes(call, call.input(0), axis, flattens ? shape.rank() : axis + 1);
  return {call.reshape(call.add(Softmax{axis}, {lines}, call.shape_of(lines)), shape)};
}

/// The rewrites fold the gains and shifts into the normalisation.
Results layer_normalization(Call& call) {
  const Shape shape = call.shape(0);
  const int axis = call.mixed_axis(call.integer("axis", -1));
  const Normalize normalize{Normalize::Kind::Layer, axis,
                            static_cast<float>(call.real("epsilon", 1e-5))};
  NodeId lines = join_axes(call, call.input(0), axis, shape.rank());
  const Shape joined = call.shape_of(lines);
  lines = call.add(normalize,
                   {lines, call.filled({joined[axis]}, 1), call.filled({joined[axis]}, 0)}, joined);
  const NodeId scaled = call.apply(Function::Mul, {call.reshape(lines, shape), call.input(1)});
  return {call.has_input(2) ? call.apply(Function::Add, {scaled, call.input(2)}) : scaled};
}

}  // namespace

OperatorTable line_operators() {
  return {
      {"ArgMax", arg_max},
      {"GlobalAveragePool", global_average_pool},
      {"LayerNormalization", layer_normalization},
      {"ReduceL2", reduce<Reduction::Norm>},
      {"ReduceMax", reduce<Reduction::Max>},
      {"ReduceMean", reduce<Reduction::Mean>},
      {"ReduceMin", reduce_min},
      {"ReduceProd", reduce<Reduction::Product>},
      {"ReduceSum", reduce<Reduction::Sum>},
      {"Softmax", softmax},
      {"TopK", top_k},
  };
}

}  // namespace zerohop::native
