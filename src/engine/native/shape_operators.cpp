#include <algorithm>
#include <numeric>

#include "engine/native/operators.hpp"

namespace zerohop::native {
namespace {

Results identity(Call& call) {
  return {call.input(0)};
}

Results reshape(Call& call) {
  const Shape source = call.shape(0);
  Integers extents = call.integers(1);
  if (!call.is_constant(0) && !extents.empty() && extents[0] % call.file_batch() == 0) {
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
  return {call.reshape(call.input(0), call.to_shape(extents))};
}

Results flatten(Call& call) {
  const Shape shape = call.shape(0);
  const std::int64_t given = call.integer("axis", 1);
  const int axis = given == shape.rank() ? shape.rank() : call.axis(given, shape.rank());
  return {call.reshape(call.input(0), {elements_between(shape, 0, axis),
                                       elements_between(shape, axis, shape.rank())})};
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
  return {call.reshape(call.input(0), call.to_shape(extents))};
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
  return {call.reshape(call.input(0), call.to_shape(extents))};
}

Results expand(Call& call) {
  Shape shape = call.to_shape(call.integers(1));
  if (!call.is_constant(0) && shape.rank() > 0 && shape.rank() == call.shape(0).rank() &&
      shape[0] % call.file_batch() == 0) {
    shape[0] /= call.file_batch();
  }
  return {call.expand(call.input(0), shape)};
}

Results tile(Call& call) {
  const Integers repeats = call.integers(1);
  call.require(std::ssize(repeats) == call.shape(0).rank(), "a count for each axis");
  NodeId result = call.input(0);
  for (int axis = 0; axis < std::ssize(repeats); ++axis) {
    const Shape shape = call.shape_of(result);
    Integers extents = extents_of(shape);
    extents.insert(extents.begin() + axis, 1);
    const NodeId once = call.reshape(result, call.to_shape(extents));
    extents[axis] = repeats[axis];
    result = call.reshape(call.expand(once, call.to_shape(extents)),
                          with_extent(shape, axis, shape[axis] * repeats[axis]));
  }
  return {result};
}

Results pad(Call& call) {
  const Shape shape = call.shape(0);
  const Integers pads = call.list("pads", 1, {});
  call.require(call.text("mode", "constant") == "constant" &&
                   (call.has_input(2) ? call.scalar(2) : call.real("value", 0)) == 0,
               "zeros as the padding");
  call.require(!call.has_input(3) && std::ssize(pads) == 2 * shape.rank() &&
                   std::ranges::all_of(pads, [](std::int64_t count) { return count >= 0; }),
               "two pads for each axis, none of them negative");
  Shape padded = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    padded[axis] += pads[axis] + pads[shape.rank() + axis];
  }
  const Pad zeros{Shape(std::span(pads).first(shape.rank()))};
  return {padded == shape ? call.input(0) : call.add(zeros, {call.input(0)}, padded)};
}

Results transpose(Call& call) {
  const Shape shape = call.shape(0);
  Integers reversed(shape.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Integers given = call.integers("perm", reversed);
  call.require(std::ranges::is_permutation(given, reversed), "each axis once");
  // Reshape finds the batch that a file was written for only in the first axis.
  call.require(call.file_batch() == 1 || call.is_constant(0) || given.empty() || given[0] == 0,
               "a batch that stays the first axis, or an export for one item");
  return {call.transpose(call.input(0), {{given.begin(), given.end()}})};
}

NodeId slice_forwards(Call& call, NodeId source, Slice slice, std::int64_t end) {
  const std::int64_t extent = call.shape_of(source)[slice.axis];
  slice.start = std::clamp<std::int64_t>(slice.start, 0, extent);
  const std::int64_t count =
      divide_up(std::clamp(end, slice.start, extent) - slice.start, slice.step);
  slice.step = count > 1 ? slice.step : 1;
  return call.slice(source, slice, count);
}

NodeId slice_backwards(Call& call, NodeId source, const Slice& slice, std::int64_t end) {
  const std::int64_t last = call.shape_of(source)[slice.axis] - 1;
  call.spend(static_cast<double>(last + 1));
  std::vector<double> places;
  for (std::int64_t place = std::min(std::max<std::int64_t>(slice.start, 0), last);
       place > end && place >= 0; place += slice.step) {
    places.push_back(static_cast<double>(place));
  }
  return call.gather(source, slice.axis,
                     call.add(Constant(places, true), {}, {std::ssize(places)}));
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
    const auto place = [&](std::int64_t given) { return given < 0 ? given + shape[axis] : given; };
    call.require(steps[index] != 0, "steps that are not zero");
    const Slice part{axis, place(starts[index]), steps[index]};
    result = part.step > 0 ? slice_forwards(call, result, part, place(ends[index]))
                           : slice_backwards(call, result, part, place(ends[index]));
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
    parts.push_back(call.slice(call.input(0), {axis, start}, count));
    start += count;
  }
  return parts;
}

Results concat(Call& call) {
  const int rank = call.shape(0).rank();
  const int axis = call.axis(call.integer("axis", 0), rank);
  std::vector<NodeId> parts(call.input_count());
  bool is_constant = true;
  for (int index = 0; index < call.input_count(); ++index) {
    parts[index] = call.input(index);
    is_constant = is_constant && call.is_constant(index);
  }
  for (NodeId& part : parts) {
    part = is_constant || axis == 0 ? part : call.for_one_item(part, rank);
  }
  Shape shape = call.shape_of(parts.front());
  std::int64_t total = 0;
  for (const NodeId id : parts) {
    const Shape part = call.shape_of(id);
    call.require(part.rank() == rank, "parts with as many axes");
    shape[axis] = part[axis];
    call.require(part == shape, "parts that differ along one axis only");
    total += part[axis];
  }
  shape[axis] = total;
  return {parts.size() == 1 ? parts.front() : call.add(Concat{axis}, parts, shape)};
}

}  // namespace

OperatorTable shape_operators() {
  return {
      {"Concat", concat},
      {"Expand", expand},
      {"Flatten", flatten},
      {"Identity", identity},
      {"Pad", pad},
      {"Reshape", reshape},
      {"Slice", slice},
      {"Split", split},
      {"Squeeze", squeeze},
      {"Tile", tile},
      {"Transpose", transpose},
      {"Unsqueeze", unsqueeze},
  };
}

}  // namespace zerohop::native
