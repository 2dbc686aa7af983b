#include <algorithm>
#include <numeric>

#include "engine/native/operators.hpp"

namespace zerohop::native {
namespace {

Integers extents_of(const Shape& shape) {
  return {shape.begin(), shape.end()};
}

Results reshape_to(Call& call, NodeId input, const Integers& extents) {
  const Shape shape = call.to_shape(extents);
  call.require(shape.elements() == call.graph()[input].shape.elements(),
               "a shape that keeps the number of elements");
  return {call.add(Reshape{}, {input}, shape)};
}

NodeId slice_of(Call& call, NodeId input, const Slice& slice, std::int64_t count) {
  Shape shape = call.graph()[input].shape;
  shape[slice.axis] = count;
  return call.add(slice, {input}, shape);
}

Results identity(Call& call) {
  return {call.input(0)};
}

Results reshape(Call& call) {
  const Shape source = call.shape(0);
  Integers extents = call.integers(1);
  const bool is_batched = call.graph()[call.input(0)].as<Constant>() == nullptr;
  if (is_batched && !extents.empty() && extents[0] % call.file_batch() == 0) {
    extents[0] /= call.file_batch();
  }
  for (int axis = 0; axis < std::min<int>(std::ssize(extents), source.rank()); ++axis) {
    if (extents[axis] == 0 && call.integer("allowzero", 0) == 0) {
      extents[axis] = source[axis];
    }
  }
  if (const auto open = std::ranges::find(extents, -1); open != extents.end()) {
    *open = 1;
    *open = source.elements() / std::max<std::int64_t>(call.to_shape(extents).elements(), 1);
  }
  return reshape_to(call, call.input(0), extents);
}

Results flatten(Call& call) {
  const Shape shape = call.shape(0);
  const std::int64_t given = call.integer("axis", 1);
  const int axis = given == shape.rank() ? shape.rank() : call.axis(given, shape.rank());
  return reshape_to(call, call.input(0),
                    {Shape(std::span(shape.begin(), axis)).elements(),
                     Shape(std::span(shape.begin() + axis, shape.end())).elements()});
}

Results squeeze(Call& call) {
  const Shape shape = call.shape(0);
  Integers axes = call.list("axes", 1, {});
  for (std::int64_t& axis : axes) {
    axis = call.axis(axis, shape.rank());
  }
  Integers extents;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axes.empty() ? shape[axis] != 1 : std::ranges::count(axes, axis) == 0) {
      extents.push_back(shape[axis]);
    }
  }
  return reshape_to(call, call.input(0), extents);
}

Results unsqueeze(Call& call) {
  Integers extents = extents_of(call.shape(0));
  Integers axes = call.list("axes", 1, {});
  for (std::int64_t& axis : axes) {
    axis = call.axis(axis, static_cast<int>(extents.size() + axes.size()));
  }
  std::ranges::sort(axes);
  for (const std::int64_t axis : axes) {
    call.require(axis <= std::ssize(extents), "axes that differ");
    extents.insert(extents.begin() + axis, 1);
  }
  return reshape_to(call, call.input(0), extents);
}

Results expand(Call& call) {
  const Shape shape = call.broadcast_shape(call.shape(0), call.to_shape(call.integers(1)));
  return {call.add(Expand{}, {call.input(0)}, shape)};
}

Results transpose(Call& call) {
  const Shape shape = call.shape(0);
  Integers reversed(shape.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Integers given = call.integers("perm", reversed);
  call.require(std::ranges::is_permutation(given, reversed), "each axis once");
  const std::vector<int> order(given.begin(), given.end());
  return {call.add(Transpose{order}, {call.input(0)}, transposed(row_major(shape), order).shape)};
}

Results slice(Call& call) {
  const Shape shape = call.shape(0);
  const Integers starts = call.list("starts", 1, {});
  const Integers ends = call.list("ends", 2, {});
  Integers leading(starts.size());
  std::iota(leading.begin(), leading.end(), 0);
  const Integers axes = call.list("axes", 3, leading);
  const Integers steps = call.list("steps", 4, Integers(starts.size(), 1));
  call.require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "lists of one length");

  NodeId result = call.input(0);
  for (std::size_t index = 0; index < starts.size(); ++index) {
    const int axis = call.axis(axes[index], shape.rank());
    const std::int64_t extent = call.graph()[result].shape[axis];
    const auto place = [&](std::int64_t given) {
      return std::clamp<std::int64_t>(given < 0 ? given + extent : given, 0, extent);
    };
    call.require(steps[index] > 0, "forward steps");
    const std::int64_t start = place(starts[index]);
    const std::int64_t length = std::max<std::int64_t>(place(ends[index]) - start, 0);
    const std::int64_t count = divide_up(length, steps[index]);
    result = slice_of(call, result, {axis, start, count > 1 ? steps[index] : 1}, count);
  }
  return {result};
}

Results split(Call& call) {
  const Shape shape = call.shape(0);
  const int axis = call.axis(call.integer("axis", 0), shape.rank());
  const std::int64_t share = divide_up<std::int64_t>(shape[axis], call.output_count());
  Integers even(call.output_count(), share);
  even.back() = shape[axis] - share * (call.output_count() - 1);

  Results parts;
  std::int64_t start = 0;
  for (const std::int64_t count : call.list("split", 1, even)) {
    call.require(count >= 0 && start + count <= shape[axis], "parts that fit the input");
    parts.push_back(slice_of(call, call.input(0), {axis, start}, count));
    start += count;
  }
  return parts;
}

Results concat(Call& call) {
  Shape shape = call.shape(0);
  const int axis = call.axis(call.integer("axis", 0), shape.rank());
  std::vector<NodeId> parts;
  std::int64_t total = 0;
  for (int index = 0; index < call.input_count(); ++index) {
    const Shape part = call.shape(index);
    shape[axis] = part[axis];
    call.require(part == shape, "parts that differ along one axis only");
    parts.push_back(call.input(index));
    total += part[axis];
  }
  shape[axis] = total;
  return {call.add(Concat{axis}, parts, shape)};
}

Results gather(Call& call) {
  Shape shape = call.shape(0);
  const int axis = call.axis(call.integer("axis", 0), shape.rank());
  // Each index becomes a step of the plan.
  call.require(call.shape(1).elements() <= 256, "at most 256 indices");
  std::vector<NodeId> parts;
  for (const std::int64_t index : call.integers(1)) {
    call.require(index >= -shape[axis] && index < shape[axis], "indices inside the input");
    parts.push_back(
        slice_of(call, call.input(0), {axis, index < 0 ? index + shape[axis] : index}, 1));
  }
  call.require(!parts.empty(), "at least one index");
  shape[axis] = std::ssize(parts);
  const NodeId joined = parts.size() == 1 ? parts.front() : call.add(Concat{axis}, parts, shape);

  Integers extents = extents_of(shape);
  const Shape indices = call.shape(1);
  extents.insert(extents.erase(extents.begin() + axis), indices.begin(), indices.end());
  return reshape_to(call, joined, extents);
}

}  // namespace

OperatorTable shape_operators() {
  return {
      {"Concat", concat},       {"Expand", expand},       {"Flatten", flatten},
      {"Gather", gather},       {"Identity", identity},   {"Reshape", reshape},
      {"Slice", slice},         {"Split", split},         {"Squeeze", squeeze},
      {"Transpose", transpose}, {"Unsqueeze", unsqueeze},
  };
}

}  // namespace zerohop::native
