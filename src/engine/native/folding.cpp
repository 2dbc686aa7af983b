#include "engine/native/folding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/native/reference.hpp"

namespace zerohop::native {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
/// For each element of a product or a resampling that is folded.
constexpr std::int64_t kMostTerms = 16;

std::vector<double> fold_concat(const Graph& graph, const Node& node) {
  const int axis = node.as<Concat>()->axis;
  std::vector<double> values(node.shape.elements());
  std::int64_t start = 0;
  for (const NodeId input : node.inputs) {
    const std::int64_t count = graph[input].shape[axis];
    auto element = graph.elements(input).begin();
    for (const std::int64_t offset :
         offsets_of(sliced(row_major(node.shape), axis, start, count))) {
      values[offset] = *element++;
    }
    start += count;
  }
  return values;
}

std::optional<Computation> cheap_computation(const Graph& graph, const Node& node) {
  const auto extent = [&](int input, int from_end) {
    const Shape& shape = graph[node.inputs[input]].shape;
    return shape[shape.rank() - from_end];
  };
  if (const auto* elementwise = node.as<Elementwise>()) {
    return *elementwise;
  }
  if (const auto* reduce = node.as<Reduce>()) {
    return *reduce;
  }
  if (const auto* pick = node.as<Pick>()) {
    return *pick;
  }
  if (node.as<MatMul>() && extent(0, 1) <= kMostTerms) {
    return MatMul{};
  }
  if (node.as<Resample>() &&
      extent(Resample::Rows, 2) * extent(Resample::Columns, 2) <= kMostTerms) {
    return Resample{};
  }
  return std::nullopt;
}

std::optional<std::vector<double>> fold_elements(const Graph& graph, const Node& node) {
  std::vector<Array> inputs;
  inputs.reserve(node.inputs.size());
  for (const NodeId input : node.inputs) {
    inputs.push_back({graph[input].shape, graph.elements(input)});
  }
  if (const std::optional<Computation> computation = cheap_computation(graph, node)) {
    return work_out(*computation, inputs, node.shape);
  }
  if (node.as<Concat>()) {
    return fold_concat(graph, node);
  }
  if (const std::optional<Layout> view = view_through(node, row_major(inputs[0].shape))) {
    return read_through(inputs[0].values, *view);
  }
  return std::nullopt;
}

double magnitude(const Graph& graph, NodeId id) {
  if (!graph[id].as<Constant>()) {
    return graph[id].integer_bound.value_or(kUnbounded);
  }
  double largest = 0;
  for (const double element : graph.elements(id)) {
    largest = std::max(largest, std::abs(element));
  }
  return largest;
}

bool gives_truth_values(const Node& node) {
  return node.applies(Function::IsNan) || node.applies(Function::Equal) ||
         node.applies(Function::Less) || node.applies(Function::LessOrEqual);
}

/// Whether no element of its result is larger than every element of its inputs.
bool keeps_magnitude(const Node& node) {
  for (const Function function : {Function::Quotient, Function::Remainder, Function::Modulo,
                                  Function::Min, Function::Max, Function::Select}) {
    if (node.applies(function)) {
      return true;
    }
  }
  return node.as<Reshape>() || node.as<Expand>() || node.as<Transpose>() || node.as<Slice>() ||
         node.as<Concat>() || node.as<Pad>() ||
         (node.as<Reduce>() && node.as<Reduce>()->kind == Reduction::Max);
}

}  // namespace

std::optional<Constant> fold(const Graph& graph, const Node& node) {
  const auto is_constant = [&](NodeId id) { return graph[id].as<Constant>() != nullptr; };
  if (node.inputs.empty() || !std::ranges::all_of(node.inputs, is_constant)) {
    return std::nullopt;
  }
  if (node.as<Reshape>()) {
    return *graph[node.inputs.front()].as<Constant>();
  }
  std::optional<std::vector<double>> values = fold_elements(graph, node);
  if (!values) {
    return std::nullopt;
  }
  if (node.integer_bound) {
    std::ranges::transform(*values, values->begin(), [](double x) { return std::trunc(x); });
  }
  return Constant(std::move(*values), node.integer_bound.has_value());
}

std::optional<double> bound_integers(const Graph& graph, const Node& node) {
  const auto length = [&](int axis) {
    return static_cast<double>(graph[node.inputs[0]].shape[axis]);
  };
  const auto* reduce = node.as<Reduce>();
  if (gives_truth_values(node)) {
    return 1;
  }
  if (node.as<Rank>() || (reduce != nullptr && reduce->kind == Reduction::ArgMax)) {
    return length(reduce != nullptr ? reduce->axis : node.as<Rank>()->axis) - 1;
  }
  // A Copy is a cast to floating point.
  if (node.inputs.empty() || node.applies(Function::Copy) || node.as<Quantize>() ||
      !graph.holds_integers(node.inputs[node.applies(Function::Select) ? 1 : 0])) {
    return std::nullopt;
  }

  const double first = magnitude(graph, node.inputs[0]);
  if (node.applies(Function::Add) || node.applies(Function::Sub)) {
    return first + magnitude(graph, node.inputs[1]);
  }
  if (node.applies(Function::Mul)) {
    return first * magnitude(graph, node.inputs[1]);
  }
  if (reduce != nullptr && reduce->kind == Reduction::Sum) {
    return first * length(reduce->axis);
  }
  if (node.as<Pick>()) {
    return first;
  }
  double largest = first;
  for (const NodeId input : node.inputs) {
    largest = std::max(largest, magnitude(graph, input));
  }
  return keeps_magnitude(node) ? largest : kUnbounded;
}

}  // namespace zerohop::native
