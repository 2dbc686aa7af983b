#include "engine/native/narrowing.hpp"

#include <algorithm>
#include <cmath>

namespace zerohop::native {
namespace {

/// Rounding its inputs gives the same as rounding its result.
bool only_selects_elements(const Node& node) {
  return node.as<Concat>() || node.as<Slice>() || node.as<Reshape>() || node.as<Transpose>() ||
         node.as<Expand>() || node.as<MaxPool>() || node.as<Upsample>();
}

bool is_layer(const Node& node) {
  return node.as<Convolve>() || node.as<Normalize>() || node.as<Attend>();
}

/// FP16 cannot hold a square from 256 on.
bool is_a_power(const Node& node) {
  return node.applies(Function::Pow) ||
         (node.applies(Function::Mul) && node.inputs[0] == node.inputs[1]);
}

bool needs_exact_operand(const Node& node, int operand) {
  return node.applies(Function::Sqrt) || (node.as<SampleGrid>() && operand == SampleGrid::Grid);
}

std::optional<double> step_of(std::span<const double> filter) {
  // In steps. It allows for weights that were multiplied out in FP32.
  constexpr double kTolerance = 1e-4;
  const double largest = std::abs(std::ranges::max(
      filter, [](double left, double right) { return std::abs(left) < std::abs(right); }));
  if (largest == 0) {
    return 1;
  }
  for (int levels = -Coding::kLowest; levels > 0; --levels) {
    const double step = largest / levels;
    const auto is_a_byte = [step](double weight) {
      const double nearest = std::round(weight / step);
      return std::abs(weight / step - nearest) < kTolerance && nearest <= Coding::kHighest;
    };
    if (std::ranges::all_of(filter, is_a_byte)) {
      return step;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<bool> find_trunk(const Graph& graph) {
  std::vector<bool> reaches_layer(graph.size());
  std::vector<bool> is_exact(graph.size());
  std::vector<bool> trunk(graph.size());
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    trunk[id] = reaches_layer[id] && !is_exact[id] && !node.integer_bound && !is_a_power(node);
    for (int operand = 0; operand < std::ssize(node.inputs); ++operand) {
      const NodeId input = node.inputs[operand];
      reaches_layer[input] = reaches_layer[input] || reaches_layer[id] || is_layer(node);
      is_exact[input] = is_exact[input] || needs_exact_operand(node, operand) ||
                        (is_exact[id] && !is_layer(node));
    }
  }
  return trunk;
}

std::vector<std::optional<Coding>> find_codings(const Graph& graph) {
  std::vector<std::optional<Coding>> codings(graph.size());
  std::vector<bool> has_reader(graph.size());
  const auto read_as = [&](NodeId id, const std::optional<Coding>& coding) {
    codings[id] = !has_reader[id] || codings[id] == coding ? coding : std::nullopt;
    has_reader[id] = true;
  };

  for (const NodeId output : graph.outputs) {
    read_as(output, std::nullopt);
  }
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    std::optional<Coding> wanted;
    if (const auto* quantize = graph[id].as<Quantize>()) {
      wanted = quantize->coding;
    } else if (only_selects_elements(graph[id])) {
      wanted = codings[id];
    }
    for (const NodeId input : graph[id].inputs) {
      read_as(input, wanted);
    }
  }
  return codings;
}

std::optional<IntegerWeights> as_integers(std::span<const double> weights, std::size_t filters) {
  const std::size_t terms = weights.size() / filters;
  IntegerWeights result;
  result.integers.reserve(weights.size());
  for (std::size_t index = 0; index < filters; ++index) {
    const std::span<const double> filter = weights.subspan(index * terms, terms);
    const std::optional<double> step = step_of(filter);
    if (!step) {
      return std::nullopt;
    }
    result.steps.push_back(*step);
    for (const double weight : filter) {
      result.integers.push_back(std::round(weight / *step));
    }
  }
  return result;
}

}  // namespace zerohop::native
