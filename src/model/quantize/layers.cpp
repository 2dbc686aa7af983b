#include "model/quantize/layers.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "model/quantize/prepare.hpp"

namespace zerohop::quantize {
namespace {

/// What INT8 tensor cores read at once.
constexpr int kChannelMultiple = 16;

/// Follows a tensor back to where it came from.
class Makers {
 public:
  explicit Makers(const onnx::GraphProto& graph) {
    for (const onnx::NodeProto& node : graph.node()) {
      for (const std::string& output : node.output()) {
        nodes_[output] = &node;
      }
    }
    nodes_.erase("");
  }

  std::string type_of(const std::string& tensor) const {
    return nodes_.contains(tensor) ? rewrite::type_of(*nodes_.at(tensor)) : "";
  }

  std::string before(const std::set<std::string>& types, std::string tensor) const {
    while (types.contains(type_of(tensor))) {
      tensor = rewrite::input_of(*nodes_.at(tensor), 0);
    }
    return tensor;
  }

 private:
  std::map<std::string, const onnx::NodeProto*> nodes_;
};

bool is_finite(const onnx::TensorProto* tensor) {
  const auto values = tensor != nullptr ? rewrite::reals_of(*tensor) : std::nullopt;
  return values && !values->empty() &&
         std::ranges::all_of(*values, [](float value) { return std::isfinite(value); });
}

std::optional<Layer> as_layer(const rewrite::Draft& draft, const Makers& makers, int index) {
  const onnx::NodeProto& node = draft.graph().node(index);
  if (rewrite::type_of(node) != "Conv" || rewrite::integer_attribute(node, "group", 1) != 1) {
    return std::nullopt;
  }
  // Exporters store equal weights once, and pass them on through Identity.
  const Layer layer{.node = index,
                    .input = rewrite::input_of(node, 0),
                    .weights = makers.before({"Identity"}, rewrite::input_of(node, 1)),
                    .bias = makers.before({"Identity"}, rewrite::input_of(node, 2))};
  const onnx::TensorProto* const weights = draft.stored(layer.weights);
  if (!is_finite(weights) || weights->dims_size() != 4 ||
      weights->dims(1) % kChannelMultiple != 0) {
    return std::nullopt;
  }
  const onnx::TensorProto* const bias = draft.stored(layer.bias);
  if (!layer.bias.empty() &&
      (!is_finite(bias) || rewrite::extents_of(*bias) != rewrite::Integers{weights->dims(0)})) {
    return std::nullopt;
  }
  // A convolution of probabilities is a head's weighted mean of its bins, and no layer.
  const std::string source =
      makers.before({"Cast", "Identity", "Reshape", "Transpose"}, layer.input);
  return makers.type_of(source) == "Softmax" ? std::nullopt : std::optional(layer);
}

/// Sets of tensors that are joined by operators which only move or pick values.
class Families {
 public:
  explicit Families(const onnx::GraphProto& graph) {
    const std::set<std::string> movers{"Cast",   "Concat", "Identity", "MaxPool",
                                       "Resize", "Slice",  "Split"};
    for (const onnx::NodeProto& node : graph.node()) {
      const std::string type = rewrite::type_of(node);
      if (movers.contains(type)) {
        const std::string first = rewrite::input_of(node, 0);
        join(first, node.output());
        if (type == "Concat") {
          join(first, node.input());
        }
      }
    }
  }

  std::string head_of(std::string tensor) const {
    while (parents_.contains(tensor)) {
      tensor = parents_.at(tensor);
    }
    return tensor;
  }

 private:
  template <class Names>
  void join(const std::string& tensor, const Names& others) {
    const std::string head = head_of(tensor);
    for (const std::string& other : others) {
      if (!other.empty() && head_of(other) != head) {
        parents_[head_of(other)] = head;
      }
    }
  }

  std::map<std::string, std::string> parents_;
};

}  // namespace

std::vector<Group> find_groups(const rewrite::Draft& draft) {
  const Makers makers(draft.graph());
  const Families families(draft.graph());
  std::vector<Group> groups;
  std::map<std::string, std::size_t> places;
  for (int index = 0; index < draft.graph().node_size(); ++index) {
    if (const std::optional<Layer> layer = as_layer(draft, makers, index)) {
      const auto [place, is_new] = places.emplace(families.head_of(layer->input), groups.size());
      (is_new ? groups.emplace_back() : groups[place->second]).layers.push_back(*layer);
    }
  }
  if (groups.empty()) {
    throw not_quantizable(
        draft.source(),
        fmt::format("it has no ungrouped convolution with a multiple of {} input channels",
                    kChannelMultiple),
        "run it as it is, since INT8 would not make it faster");
  }
  return groups;
}

}  // namespace zerohop::quantize
