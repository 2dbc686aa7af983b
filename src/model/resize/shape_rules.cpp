#include <algorithm>
#include <numeric>

#include "model/resize/step.hpp"

// How the operators that rearrange elements pass the image's axes on.

namespace zerohop::resize {
namespace {

using Kind = Axis::Kind;

constexpr std::string_view kCutsImage = "cuts the image at a fixed place";

/// The extents that a Reshape's 0 and -1 stand for.
Integers resolve(const Step& step, Integers target, const Integers& source) {
  for (std::size_t index = 0; index < std::min(target.size(), source.size()); ++index) {
    target[index] = target[index] == 0 ? source[index] : target[index];
  }
  const std::int64_t elements = step.present(rewrite::product(source));
  if (const auto open = std::ranges::find(target, -1); open != target.end()) {
    *open = 1;
    *open = elements / std::max<std::int64_t>(step.present(rewrite::product(target)), 1);
  }
  step.require(elements > 0 && rewrite::product(target) == elements);
  return target;
}

/// An axis is known again by the number of elements that the axes before it span, and never by its
/// extent alone: 80 rows may follow 80 classes.
Axes regroup(const Step& step, const Axes& source, const Integers& extents) {
  const auto extent = [&step](const Axis& axis) { return axis.extent(step.exported()); };
  Axes result(extents.size());
  std::ranges::transform(extents, result.begin(), Axis::fixed);
  std::size_t to = 0;
  std::int64_t before_source = 1;
  std::int64_t before_result = 1;
  for (std::size_t from = 0; from < source.size(); before_source *= extent(source[from++])) {
    const Axis& axis = source[from];
    if (axis.is_fixed()) {
      continue;
    }
    while (to < extents.size() && (before_result < before_source || extents[to] == 1)) {
      before_result *= extents[to++];
    }
    constexpr std::string_view kMixes = "mixes the image's positions with other axes";
    step.require(to < extents.size() && before_result == before_source, kMixes);
    const Axis rows = Axis::spatial(Kind::Rows, axis.strides);
    const Axis columns = Axis::spatial(Kind::Columns, axis.strides);
    const Axis cells = Axis::spatial(Kind::Cells, axis.strides);
    if (extents[to] == extent(axis)) {
      result[to] = axis;
    } else if (axis == rows && from + 1 < source.size() && source[from + 1] == columns) {
      step.require(extents[to] == extent(cells), kMixes);
      result[to] = cells;
      before_source *= extent(source[from++]);
    } else {
      step.require(axis == cells && axis.strides.size() == 1 && to + 1 < extents.size() &&
                       extents[to] == extent(rows) && extents[to + 1] == extent(columns),
                   kMixes);
      result[to] = rows;
      result[to + 1] = columns;
    }
  }
  return result;
}

Results reshape(Step& step) {
  const Axes source = step.axes(0);
  Integers target = step.integers(1);
  const Axes result =
      regroup(step, source, resolve(step, target, extents_at(source, step.exported())));
  for (std::size_t index = 0; index < target.size(); ++index) {
    target[index] = target[index] == -1 ? -1 : result[index].extent(step.wanted());
  }
  step.replace_list("shape", 1, target);
  return {result};
}

Results squeeze(Step& step) {
  const Axes source = step.axes(0);
  std::set<int> dropped;
  for (const std::int64_t axis : step.list("axes", 1)) {
    dropped.insert(step.axis(axis, source.size()));
  }
  step.require(!dropped.empty());
  Axes result;
  for (int index = 0; index < std::ssize(source); ++index) {
    if (!dropped.contains(index)) {
      result.push_back(source[index]);
    }
  }
  return {result};
}

Results unsqueeze(Step& step) {
  Axes axes = step.axes(0);
  const Integers listed = step.list("axes", 1);
  std::set<int> added;
  for (const std::int64_t axis : listed) {
    step.require(added.insert(step.axis(axis, axes.size() + listed.size())).second);
  }
  for (const int index : added) {
    axes.insert(axes.begin() + index, Axis::fixed(1));
  }
  return {axes};
}

Results transpose(Step& step) {
  const Axes source = step.axes(0);
  Integers reversed(source.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  Axes result;
  for (const std::int64_t axis : rewrite::list_attribute(step.node(), "perm", reversed)) {
    result.push_back(source[step.axis(axis, source.size())]);
  }
  return {result};
}

Results concatenate(Step& step) {
  int first_data = 0;
  while (step.is_constant(first_data)) {
    ++first_data;
  }
  Axes result = step.axes(first_data);
  const int axis = step.axis(rewrite::integer_attribute(step.node(), "axis", 0), result.size());
  Axis joined{.kind = result[axis].kind};
  for (int input = 0; input < step.node().input_size(); ++input) {
    const Axes part = step.axes(input);
    step.require(
        part.size() == result.size() && part[axis].kind == joined.kind && !joined.is_side(),
        "joins the image's positions to something else");
    joined.count += part[axis].count;
    joined.strides.insert(joined.strides.end(), part[axis].strides.begin(),
                          part[axis].strides.end());
    result[axis] = part[axis];
    if (step.is_constant(input)) {
      step.require(extents_at(part, step.exported()) == extents_at(result, step.exported()));
      rewrite_cell_table(step, input, result);
    } else {
      step.require(part == result, "joins tensors whose axes count different things");
    }
  }
  result[axis] = joined;
  return {result};
}

/// The grids of `cells` that lie before `position`, which must be where one starts or ends.
Axis grids_before(const Step& step, const Axis& cells, std::int64_t position) {
  Axis before = Axis::spatial(Kind::Cells, {});
  for (const int stride : cells.strides) {
    if (before.extent(step.exported()) < position) {
      before.strides.push_back(stride);
    }
  }
  step.require(cells.kind == Kind::Cells && before.extent(step.exported()) == position, kCutsImage);
  return before;
}

/// Steps `start` up to `end` of an axis, and where those lie at the wanted size.
struct Part {
  Axis axis;
  std::int64_t start;
  std::int64_t end;
};

Part part_of(const Step& step, const Axis& axis, std::int64_t start, std::int64_t end,
             std::int64_t interval) {
  const std::int64_t extent = axis.extent(step.exported());
  step.require(interval >= 1 && start >= 0 && start < end && end <= extent);
  const std::int64_t count = (end - start - 1) / interval + 1;
  if (axis.is_fixed()) {
    return {Axis::fixed(count), start, end};
  }
  if (axis.is_side()) {
    // Such as every second row, from the first or the second.
    step.require(start < interval && count == extent / interval, kCutsImage);
    return {step.coarser(axis, interval), start, axis.extent(step.wanted())};
  }
  step.require(interval == 1, kCutsImage);
  const Axis skipped = grids_before(step, axis, start);
  const Axis reached = grids_before(step, axis, end);
  return {Axis::spatial(Kind::Cells, {reached.strides.begin() + std::ssize(skipped.strides),
                                      reached.strides.end()}),
          skipped.extent(step.wanted()), reached.extent(step.wanted())};
}

Results slice(Step& step) {
  Axes axes = step.axes(0);
  Integers starts = step.list("starts", 1);
  Integers ends = step.list("ends", 2);
  Integers listed = step.list("axes", 3);
  Integers intervals = step.list("steps", 4);
  if (listed.empty()) {
    listed.resize(starts.size());
    std::iota(listed.begin(), listed.end(), 0);
  }
  intervals.resize(starts.size(), 1);
  step.require(ends.size() == starts.size() && listed.size() == starts.size());

  bool is_spatial = false;
  for (std::size_t index = 0; index < starts.size(); ++index) {
    Axis& axis = axes[step.axis(listed[index], axes.size())];
    const auto place = [extent = axis.extent(step.exported())](std::int64_t position) {
      return std::clamp<std::int64_t>(position < 0 ? position + extent : position, 0, extent);
    };
    const Part part =
        part_of(step, axis, place(starts[index]), place(ends[index]), intervals[index]);
    is_spatial |= !axis.is_fixed();
    axis = part.axis;
    starts[index] = part.start;
    ends[index] = part.end;
  }
  if (is_spatial) {
    step.replace_list("starts", 1, starts);
    step.replace_list("ends", 2, ends);
  }
  return {axes};
}

Results split(Step& step) {
  const Axes source = step.axes(0);
  const int axis = step.axis(rewrite::integer_attribute(step.node(), "axis", 0), source.size());
  const std::int64_t extent = source[axis].extent(step.exported());
  const int count = step.node().output_size();
  Integers sizes = step.list("split", 1);
  if (sizes.empty()) {
    step.require(source[axis].is_fixed(), kCutsImage);
    sizes.assign(count, (extent + count - 1) / count);
    sizes.back() = extent - sizes.front() * (count - 1);
  }
  Results results;
  std::int64_t start = 0;
  for (std::int64_t& size : sizes) {
    step.require(size > 0 && size <= extent);
    const Part part = part_of(step, source[axis], start, start + size, 1);
    results.emplace_back(source)[axis] = part.axis;
    start += std::exchange(size, part.end - part.start);
  }
  if (!source[axis].is_fixed()) {
    step.replace_list("split", 1, sizes);
  }
  return results;
}

}  // namespace

Rules shape_rules() {
  return {{"Concat", concatenate}, {"Reshape", reshape}, {"Slice", slice},
          {"Split", split},        {"Squeeze", squeeze}, {"Transpose", transpose},
          {"Unsqueeze", unsqueeze}};
}

}  // namespace zerohop::resize
