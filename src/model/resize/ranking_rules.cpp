#include <algorithm>

#include "model/resize/step.hpp"

// How a head that picks its best candidates, as YOLO26's does, leaves the image's axes behind.

namespace zerohop::resize {
namespace {

using rewrite::integer_attribute;

Axes fixed_axes(Step& step, int input) {
  Axes axes = step.axes(input);
  step.require(std::ranges::all_of(axes, &Axis::is_fixed));
  return axes;
}

Results reduce_one_axis(Step& step) {
  Axes axes = step.axes(0);
  const Integers listed = step.list("axes", 1);
  step.require(listed.size() == 1);
  const auto reduced = axes.begin() + step.axis(listed[0], axes.size());
  if (integer_attribute(step.node(), "keepdims", 1) != 0) {
    *reduced = Axis::fixed(1);
  } else {
    axes.erase(reduced);
  }
  return {axes};
}

Results take_best(Step& step) {
  Axes axes = step.axes(0);
  Axis& ranked = axes[step.axis(integer_attribute(step.node(), "axis", -1), axes.size())];
  const Integers count = step.integers(1);
  step.require(count.size() == 1 && step.node().output_size() == 2);
  step.require(count[0] <= ranked.extent(step.wanted()),
               "takes more candidates than that size has");
  if (!ranked.is_fixed()) {
    step.holds_positions(1);
  }
  ranked = Axis::fixed(count[0]);
  return {axes, axes};
}

Results gather_elements(Step& step) {
  step.require(!step.is_constant(0) && !step.is_constant(1));
  return {fixed_axes(step, 1)};
}

Results gather(Step& step) {
  step.require(!step.is_constant(0));
  Axes axes = fixed_axes(step, 0);
  const Axes indices = fixed_axes(step, 1);
  const auto picked =
      axes.begin() + step.axis(integer_attribute(step.node(), "axis", 0), axes.size());
  axes.insert(axes.erase(picked), indices.begin(), indices.end());
  return {axes};
}

Results repeat(Step& step) {
  Axes axes = fixed_axes(step, 0);
  const Integers counts = step.integers(1);
  step.require(counts.size() == axes.size());
  const bool multiplies = step.node().op_type() == "Tile";
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const Integers both{axes[index].count, counts[index]};
    axes[index].count = multiplies ? step.present(rewrite::product(both)) : std::ranges::max(both);
  }
  return {axes};
}

Results flatten(Step& step) {
  const Integers extents = extents_at(fixed_axes(step, 0), step.exported());
  const auto cut =
      extents.begin() + step.axis(integer_attribute(step.node(), "axis", 1), extents.size());
  return {{Axis::fixed(step.present(rewrite::product(Integers(extents.begin(), cut)))),
           Axis::fixed(step.present(rewrite::product(Integers(cut, extents.end()))))}};
}

}  // namespace

Rules ranking_rules() {
  return {{"Expand", repeat},
          {"Flatten", flatten},
          {"Gather", gather},
          {"GatherElements", gather_elements},
          {"ReduceMax", reduce_one_axis},
          {"Tile", repeat},
          {"TopK", take_best}};
}

}  // namespace zerohop::resize
