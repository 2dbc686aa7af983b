#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "engine/native/plan.hpp"
#include "engine/native/reference.hpp"
#include "engine/native/rules.hpp"

namespace zerohop::native {
namespace {

// Both kinds of layer keep a row of factors and a term for each channel in the same operands.
constexpr int kFactors = Convolve::Weights;
constexpr int kTerms = Convolve::Bias;
static_assert(kFactors == Normalize::Gains && kTerms == Normalize::Shifts);

constexpr double kLargestHalf = 65504;

/// A node, and a layer that nothing else reads. Each `take` says whether it has changed a copy of
/// the layer so that it does the work of both.
class Fusion {
 public:
  Fusion(Graph& graph, NodeId id, int side, const Facts& facts)
      : graph_(graph),
        node_(graph[id]),
        layer_(graph[node_.inputs[side]]),
        other_(node_.inputs[side == 0 ? node_.inputs.size() - 1 : 0]),
        is_trunk_(facts.trunk[id]),
        other_is_unshared_(facts.uses[other_] == 1) {}

  const Node& layer() const { return layer_; }

  bool take_reshape() {
    const Shape& shape = node_.shape;
    if (!node_.as<Reshape>() || convolve() == nullptr || !convolve()->is_dense ||
        shape.rank() == 0 || shape[shape.rank() - 1] != layer_.shape[channel_axis(layer_)]) {
      return false;
    }
    layer_.shape = shape;
    return true;
  }

  bool take_activation() {
    const Function function =
        node_.as<Elementwise>() ? node_.as<Elementwise>()->function : Function::Copy;
    if (is_activation(function) && is_bare_convolution(layer_)) {
      convolve()->activation = function;
      return true;
    }
    if (function == Function::Relu && layer_.inputs.size() > Convolve::Residual) {
      convolve()->rectifies_sum = true;
      return true;
    }
    return false;
  }

  bool take_factors() {
    // Past the trunk, the product may be too large for the FP16 that a convolution writes.
    const bool has_room = is_trunk_ || layer_.as<Normalize>();
    const auto factors =
        node_.applies(Function::Mul) && has_room ? for_each_channel() : std::nullopt;
    if (!factors) {
      return false;
    }
    std::vector<double> weights = combined(kFactors, *factors, std::multiplies());
    std::vector<double> terms = combined(kTerms, *factors, std::multiplies());
    if (!fits_halves(weights) || !fits_halves(terms)) {
      return false;
    }
    replace(kFactors, std::move(weights));
    replace(kTerms, std::move(terms));
    return true;
  }

  bool take_terms() {
    const auto terms = node_.applies(Function::Add) ? for_each_channel() : std::nullopt;
    if (!terms || !fits_halves(*terms)) {
      return false;
    }
    replace(kTerms, combined(kTerms, *terms, std::plus()));
    return true;
  }

  /// The sum with a 1x1 convolution of the same image, as in RepVGG, adds to the window's centre.
  bool take_parallel_layer() {
    const Node other = graph_[other_];
    if (!node_.applies(Function::Add) || !other_is_unshared_ || !is_bare_convolution(layer_) ||
        !is_bare_convolution(other) || other.shape != layer_.shape ||
        other.inputs[Convolve::Image] != layer_.inputs[Convolve::Image]) {
      return false;
    }
    const auto [y, x] = convolve()->window;
    Convolve centre = *convolve();
    centre.window = {{.stride = y.stride}, {.stride = x.stride}};
    if (*other.as<Convolve>() != centre || y.source(0, y.size / 2) != 0 ||
        x.source(0, x.size / 2) != 0) {
      return false;
    }
    std::vector<double> weights = graph_.elements(layer_.inputs[kFactors]);
    std::size_t at = y.size / 2 * x.size + x.size / 2;
    for (const double weight : graph_.elements(other.inputs[kFactors])) {
      weights[at] += weight;
      at += convolve()->window.taps();
    }
    replace(kFactors, std::move(weights));
    replace(kTerms, combined(kTerms, graph_.elements(other.inputs[kTerms]), std::plus()));
    return true;
  }

  bool take_residual() {
    // So few channels are coordinates, whose sum is kept in FP32.
    if (!node_.applies(Function::Add) || !is_convolution_without_residual(layer_) ||
        layer_.shape[channel_axis(layer_)] <= kNarrowChannels ||
        graph_[other_].shape != layer_.shape || graph_[other_].as<Constant>()) {
      return false;
    }
    layer_.inputs.push_back(other_);
    return true;
  }

 private:
  Convolve* convolve() { return std::get_if<Convolve>(&layer_.operation); }

  /// The other operand's element for each channel, if it is constant and has just that.
  std::optional<std::vector<double>> for_each_channel() const {
    const auto* normalize = layer_.as<Normalize>();
    if (!graph_[other_].as<Constant>() || (normalize == nullptr && !is_bare_convolution(layer_))) {
      return std::nullopt;
    }
    const int axis = normalize != nullptr ? normalize->axis : channel_axis(layer_);
    const Layout spread = broadcast(row_major(graph_[other_].shape), layer_.shape);
    const std::int64_t count = graph_[other_].shape.elements();
    if (count != 1 && (count != layer_.shape[axis] || spread.strides[axis] != 1)) {
      return std::nullopt;
    }
    return read_through(graph_.elements(other_), {{layer_.shape[axis]}, {spread.strides[axis]}});
  }

  /// One of the layer's constants, with each channel's elements combined with its number.
  template <class Combine>
  std::vector<double> combined(int operand, const std::vector<double>& numbers,
                               const Combine& combine) const {
    std::vector<double> values = graph_.elements(layer_.inputs[operand]);
    const std::size_t row = values.size() / numbers.size();
    for (std::size_t channel = 0; channel < numbers.size(); ++channel) {
      for (double& value : std::span(values).subspan(channel * row, row)) {
        value = combine(value, numbers[channel]);
      }
    }
    return values;
  }

  static bool fits_halves(const std::vector<double>& values) {
    return std::ranges::all_of(values, [](double value) { return std::abs(value) < kLargestHalf; });
  }

  void replace(int operand, std::vector<double> values) {
    const Shape shape = graph_[layer_.inputs[operand]].shape;
    layer_.inputs[operand] = graph_.add({layer_.name, Constant(std::move(values)), {}, shape});
  }

  Graph& graph_;
  Node node_;
  Node layer_;
  /// The node's other operand, if it has one.
  NodeId other_;
  bool is_trunk_;
  bool other_is_unshared_;
};

}  // namespace

void fuse_into_layer(Graph& graph, NodeId id, const Facts& facts) {
  const auto follows_layer = [&](int side) {
    const Node& node = graph[id];
    const Node& source = graph[node.inputs[side]];
    return facts.uses[node.inputs[side]] == 1 &&
           (source.as<Convolve>() || source.as<Normalize>()) &&
           (node.as<Reshape>() || (node.as<Elementwise>() && node.shape == source.shape));
  };
  for (const auto take :
       {&Fusion::take_reshape, &Fusion::take_activation, &Fusion::take_factors, &Fusion::take_terms,
        &Fusion::take_parallel_layer, &Fusion::take_residual}) {
    for (int side = static_cast<int>(graph[id].inputs.size()) - 1; side >= 0; --side) {
      if (!follows_layer(side)) {
        continue;
      }
      if (Fusion fusion(graph, id, side, facts); (fusion.*take)()) {
        graph[id] = fusion.layer();
        return;
      }
    }
  }
}

}  // namespace zerohop::native
