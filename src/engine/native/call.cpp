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

Constant Call::constant(int index) const {
  const auto* value = graph_[input(index)].as<Constant>();
  require(value != nullptr, fmt::format("a constant as input {}", index));
  return *value;
}

Integers Call::integers(int index) const {
  return to_integers(*constant(index).elements);
}

const Node* Call::attribute(const std::string& name) const {
  const auto found = node_.attributes.find(name);
  return found == node_.attributes.end() ? nullptr : std::get_if<Node>(&found->second);
}

std::int64_t Call::integer(const std::string& name, std::int64_t fallback) const {
  const Integers values = integers(name, {fallback});
  require(values.size() == 1, "one number as " + name);
  return values.front();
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
  const Shape checked = to_shape({shape.begin(), shape.end()});
  if (std::ranges::all_of(inputs, [this](NodeId input) { return graph_[input].as<Constant>(); }) &&
      !std::holds_alternative<Input>(operation)) {
    source_.folding_allowance -= static_cast<std::int64_t>(bulk_of(checked));
    require(source_.folding_allowance >= 0, "constants in proportion to the file's size");
  }
  const NodeId id = graph_.add({node_.name, std::move(operation), std::move(inputs), checked});
  if (!graph_[id].as<Constant>()) {
    const auto is_filled = [&](NodeId node) { return graph_[node].shape.elements() > 0; };
    require(is_filled(id) && std::ranges::all_of(graph_[id].inputs, is_filled),
            "tensors that are not empty");
  }
  return id;
}

}  // namespace zerohop::native
