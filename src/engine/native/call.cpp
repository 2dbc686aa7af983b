#include "engine/native/call.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "core/files.hpp"

namespace zerohop::native {
namespace {

/// Kernels index an item with 32 bits, and padding may widen an image eightfold.
constexpr double kMostElements = 1 << 28;
/// Integers are worked on as FP32, in which even their quotients are exact up to this.
constexpr double kLargestInteger = 1 << 23;

/// Exporters write "to the end" as the largest int64, which a double rounds out of range.
Integers to_integers(const std::vector<double>& values) {
  constexpr double kLimit = std::numeric_limits<std::int32_t>::max();
  Integers integers(values.size());
  std::ranges::transform(values, integers.begin(), [&](double value) {
    return static_cast<std::int64_t>(std::fmax(-kLimit, std::fmin(value, kLimit)));
  });
  return integers;
}

}  // namespace

Call::Call(Source& source, const OnnxNode& node, std::vector<NodeId> inputs, Graph& graph)
    : source_(source), node_(node), inputs_(std::move(inputs)), graph_(graph) {}

Error Call::refusal(std::string_view need) const {
  return {"model.operator",
          fmt::format("the native engine needs {} in {} '{}' of {}", need, node_.type, node_.name,
                      quoted(source_.file.path)),
          "use --backend auto or onnxruntime"};
}

bool Call::has_input(int index) const {
  return index < input_count() && inputs_[index] != kAbsent;
}

NodeId Call::input(int index) const {
  require(has_input(index), fmt::format("an input {}", index));
  return inputs_[index];
}

Shape Call::image_shape() const {
  const Shape image = shape(0);
  require(image.rank() == 4 && image[0] == 1, "one two-dimensional image for each item");
  return image;
}

Constant Call::constant(int index) const {
  const auto* value = graph_[input(index)].as<Constant>();
  require(value != nullptr, fmt::format("a constant as input {}", index));
  return *value;
}

Integers Call::integers(int index) const {
  return to_integers(*constant(index).elements);
}

double Call::scalar(int index) const {
  require(shape(index).elements() == 1, fmt::format("one number as input {}", index));
  return constant(index).elements->front();
}

const Node* Call::attribute(const std::string& name) const {
  const auto found = node_.attributes.find(name);
  return found == node_.attributes.end() ? nullptr : std::get_if<Node>(&found->second);
}

double Call::real(const std::string& name, double fallback) const {
  const Node* value = attribute(name);
  require(value == nullptr || value->shape.elements() == 1, "one number as " + name);
  return value == nullptr ? fallback : value->as<Constant>()->elements->front();
}

std::int64_t Call::integer(const std::string& name, std::int64_t fallback) const {
  return to_integers({real(name, static_cast<double>(fallback))}).front();
}

Integers Call::integers(const std::string& name, const Integers& fallback) const {
  const Node* value = attribute(name);
  return value == nullptr ? fallback : to_integers(*value->as<Constant>()->elements);
}

std::string Call::text(const std::string& name, const std::string& fallback) const {
  const auto found = node_.attributes.find(name);
  const auto* value =
      found == node_.attributes.end() ? nullptr : std::get_if<std::string>(&found->second);
  return value == nullptr ? fallback : *value;
}

Integers Call::list(const std::string& name, int index, const Integers& fallback) const {
  return has_input(index) ? integers(index) : integers(name, fallback);
}

int Call::axis(std::int64_t axis, int rank) const {
  require(axis >= -rank && axis < rank, "an axis that its input has");
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int Call::mixed_axis(std::int64_t axis) const {
  const int found = this->axis(axis, shape(0).rank());
  require(found > 0 || file_batch() == 1 || is_constant(0), "items that are independent");
  return found;
}

Shape Call::to_shape(const Integers& extents) const {
  require(extents.size() <= Shape::kMaxRank, fmt::format("at most {} axes", Shape::kMaxRank));
  const Shape shape(extents);
  require(std::ranges::all_of(shape, [](std::int64_t extent) { return extent >= 0; }),
          "extents that are not negative");
  require(bulk_of(shape) < kMostElements, "fewer than 2^28 elements for each item");
  return shape;
}

Shape Call::broadcast_shape(const Shape& a, const Shape& b) const {
  Shape result = a.rank() >= b.rank() ? a : b;
  const Shape& shorter = a.rank() >= b.rank() ? b : a;
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    std::int64_t& extent = result[result.rank() - shorter.rank() + axis];
    require(extent == shorter[axis] || extent == 1 || shorter[axis] == 1, "shapes that broadcast");
    extent = extent == 1 ? shorter[axis] : extent;
  }
  return result;
}

NodeId Call::add(Operation operation, std::vector<NodeId> inputs, const Shape& shape) {
  const Shape checked = to_shape(extents_of(shape));
  if (std::ranges::all_of(inputs, [this](NodeId input) { return graph_[input].as<Constant>(); }) &&
      !std::holds_alternative<Input>(operation)) {
    spend(bulk_of(std::holds_alternative<Reduce>(operation) ? shape_of(inputs[0]) : checked));
  }
  const NodeId id = graph_.add({node_.name, std::move(operation), std::move(inputs), checked});
  if (!graph_[id].as<Constant>()) {
    const auto is_filled = [&](NodeId node) { return graph_[node].shape.elements() > 0; };
    require(is_filled(id) && std::ranges::all_of(graph_[id].inputs, is_filled),
            "tensors that are not empty");
    require(graph_[id].integer_bound.value_or(0) <= kLargestInteger,
            "integers that are known to stay within 2^23");
  }
  return id;
}

void Call::spend(double elements) {
  require(elements <= static_cast<double>(source_.folding_allowance),
          "constants in proportion to the file's size");
  source_.folding_allowance -= static_cast<std::int64_t>(elements);
}

NodeId Call::for_one_item(NodeId id, int rank) {
  const Shape shape = shape_of(id);
  if (file_batch() == 1 || !graph_[id].as<Constant>() || rank == 0 || shape.rank() != rank ||
      shape[0] != file_batch()) {
    return id;
  }
  const std::vector<double>& elements = graph_.elements(id);
  require(
      std::equal(elements.begin() + shape.elements() / shape[0], elements.end(), elements.begin()),
      "constants that are the same for each item");
  return slice(id, {}, 1);
}

NodeId Call::number(double value, bool is_integer) {
  return add(Constant({value}, is_integer), {}, {});
}

NodeId Call::filled(const Shape& shape, double value) {
  return expand(number(value), shape);
}

NodeId Call::apply(Function function, std::vector<NodeId> operands) {
  int rank = 0;
  for (const NodeId operand : operands) {
    rank = std::max(rank, graph_[operand].as<Constant>() ? 0 : shape_of(operand).rank());
  }
  Shape result;
  for (NodeId& operand : operands) {
    operand = for_one_item(operand, rank);
    result = broadcast_shape(result, shape_of(operand));
  }
  return add(Elementwise{function}, std::move(operands), result);
}

NodeId Call::reshape(NodeId source, const Shape& shape) {
  require(to_shape(extents_of(shape)).elements() == shape_of(source).elements(),
          "a shape that keeps the number of elements");
  return shape == shape_of(source) ? source : add(Reshape{}, {source}, shape);
}

NodeId Call::expand(NodeId source, const Shape& shape) {
  const Shape result = to_shape(extents_of(broadcast_shape(shape_of(source), shape)));
  return result.elements() == shape_of(source).elements() ? reshape(source, result)
                                                          : add(Expand{}, {source}, result);
}

NodeId Call::transpose(NodeId source, const Transpose& transpose) {
  const Shape before = shape_of(source);
  const Shape after = transposed(row_major(before), transpose.order).shape;
  // One that moves only axes of one element is a Reshape, which hides no pattern from the rewrites.
  std::vector<int> long_axes = transpose.order;
  std::erase_if(long_axes, [&](int axis) { return before[axis] == 1; });
  return std::ranges::is_sorted(long_axes) ? reshape(source, after)
                                           : add(transpose, {source}, after);
}

NodeId Call::slice(NodeId source, const Slice& slice, std::int64_t count) {
  const Shape shape = shape_of(source);
  return count == shape[slice.axis] ? source
                                    : add(slice, {source}, with_extent(shape, slice.axis, count));
}

NodeId Call::gather(NodeId source, int axis, NodeId indices) {
  const Shape result = with_extent(shape_of(source), axis, shape_of(indices).elements());
  const Shape list = with_extent(Shape(Integers(result.rank(), 1)), axis, result[axis]);
  require(shape_of(source)[axis] > 0, "an input that is not empty");
  return add(Pick{axis}, {source, reshape(indices, list)}, result);
}

}  // namespace zerohop::native
