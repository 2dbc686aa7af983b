#include "model/resize/step.hpp"

#include <utility>

#include <fmt/format.h>

#include "model/family.hpp"

namespace zerohop::resize {

void Step::refuse(std::string_view fault) const {
  throw fixed_size(trace_.draft.source(), exported(), wanted(),
                   fmt::format("its {} {}", rewrite::describe(node_), fault));
}

bool Step::is_constant(int index) const {
  return trace_.constants.holds(rewrite::input_of(node_, index));
}

Axes Step::axes(int index) {
  const std::string name = rewrite::input_of(node_, index);
  if (!is_constant(index)) {
    require(trace_.axes.contains(name), "lacks an input");
    return trace_.axes[name];
  }
  const Integers extents = trace_.constants.extents(name);
  present(rewrite::product(extents));
  Axes fixed(extents.size());
  std::ranges::transform(extents, fixed.begin(), Axis::fixed);
  return fixed;
}

const onnx::TensorProto& Step::constant(int index) {
  require(is_constant(index), "takes a setting that depends on the pixels");
  return trace_.constants.value(node_.input(index));
}

Integers Step::integers(int index) {
  const onnx::TensorProto& tensor = constant(index);
  if (trace_.constants.is_measured(node_.input(index))) {
    replace(index, tensor);
  }
  return present(rewrite::integers_of(tensor));
}

Integers Step::list(const std::string& attribute, int index) {
  return has_input(index) ? integers(index) : rewrite::list_attribute(node_, attribute);
}

// Under a new name, since other nodes may read the old one and mean something else by it.
void Step::replace(int index, onnx::TensorProto tensor) {
  node_.set_input(index, trace_.draft.store(node_.input(index) + "_sized", std::move(tensor)));
}

void Step::replace_list(const std::string& attribute, int index, const Integers& values) {
  if (has_input(index)) {
    onnx::TensorProto list = rewrite::list_tensor(values);
    require(constant(index).data_type() == list.data_type());
    replace(index, std::move(list));
  }
  for (onnx::AttributeProto& old : *node_.mutable_attribute()) {
    if (old.name() == attribute) {
      old.mutable_ints()->Assign(values.begin(), values.end());
    }
  }
}

int Step::axis(std::int64_t axis, std::size_t rank) const {
  const auto count = static_cast<std::int64_t>(rank);
  require(axis >= -count && axis < count);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

Axis Step::coarser(const Axis& side, std::int64_t factor) const {
  const std::int64_t extent = side.extent(exported());
  require(factor >= 1 && extent % factor == 0, "leaves a part of a row or column over");
  // An axis of 1 could not be told from the fixed ones around it.
  require(extent / factor > 1, "leaves only one row or column");
  return Axis::spatial(side.kind, {static_cast<int>(side.strides[0] * factor)});
}

}  // namespace zerohop::resize
