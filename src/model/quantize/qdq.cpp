#include "model/quantize/qdq.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "model/quantize/int8.hpp"

namespace zerohop::quantize {
namespace {

using rewrite::Draft;

/// Gives the name of its output.
std::string add_node(Draft& draft, const std::string& type, const std::vector<std::string>& inputs,
                     const std::string& wish) {
  std::string output = draft.new_name(wish);
  *draft.graph().add_node() = rewrite::make_node(type, inputs, output);
  return output;
}

std::string add_pair(Draft& draft, const std::string& tensor, float step) {
  const std::string scale = draft.store(tensor + "_scale", rewrite::real_tensor({&step, 1}, {}));
  const std::string zero =
      draft.store(tensor + "_zero_point", rewrite::int8_tensor(std::array<std::int8_t, 1>{}, {}));
  const std::string int8 =
      add_node(draft, "QuantizeLinear", {tensor, scale, zero}, tensor + "_int8");
  return add_node(draft, "DequantizeLinear", {int8, scale, zero}, tensor + "_dequantized");
}

/// Zeros if there is no such tensor.
std::vector<float> stored_values(const Draft& draft, const std::string& name, std::size_t count) {
  const onnx::TensorProto* const tensor = draft.stored(name);
  const auto values = tensor != nullptr ? rewrite::reals_of(*tensor) : std::nullopt;
  return values.value_or(std::vector<float>(count));
}

/// Rounding shifts the mean of each output channel, and the bias takes that shift back.
void quantize_weights(Draft& draft, const Layer& layer, const Group& group) {
  const std::vector<double>& exact = group.exact_means.at(layer.input);
  const std::vector<double>& rounded = group.rounding().means.at(layer.input);
  const rewrite::Integers extents = rewrite::extents_of(*draft.stored(layer.weights));
  const std::int64_t filters = extents[0];
  const std::int64_t window = extents[2] * extents[3];
  const std::int64_t length = extents[1] * window;
  const std::vector<float> weights = stored_values(draft, layer.weights, filters * length);
  std::vector<float> bias = stored_values(draft, layer.bias, filters);
  std::vector<float> scales(filters);
  std::vector<std::int8_t> steps(weights.size());

  for (std::int64_t filter = 0; filter < filters; ++filter) {
    const auto own = std::span(weights).subspan(filter * length, length);
    const auto [least, most] = std::ranges::minmax(own);
    const float scale = std::max(-least, most) / kLargestStep;
    scales[filter] = std::isnormal(scale) ? scale : 1;
    double shift = 0;
    for (std::int64_t index = 0; index < length; ++index) {
      const float step = to_int8(own[index] / scales[filter]);
      steps[filter * length + index] = static_cast<std::int8_t>(step);
      shift += step * scales[filter] * rounded[index / window] - own[index] * exact[index / window];
    }
    bias[filter] -= static_cast<float>(shift);
  }

  const std::string& name = layer.weights;
  const std::string dequantized =
      add_node(draft, "DequantizeLinear",
               {draft.store(name + "_int8", rewrite::int8_tensor(steps, extents)),
                draft.store(name + "_scale", rewrite::real_tensor(scales, {filters})),
                draft.store(name + "_zero_point",
                            rewrite::int8_tensor(std::vector<std::int8_t>(filters), {filters}))},
               name + "_dequantized");
  rewrite::set_attribute(*draft.graph().mutable_node()->rbegin(), "axis", 0);

  onnx::NodeProto& node = *draft.graph().mutable_node(layer.node);
  node.mutable_input()->erase(node.input().begin() + 1, node.input().end());
  node.add_input(dequantized);
  node.add_input(draft.store(name + "_bias", rewrite::real_tensor(bias, {filters})));
}

/// For each tensor, the number of convolutions on the longest way to it.
std::map<std::string, int> depths_in(const onnx::GraphProto& graph) {
  std::map<std::string, int> depths;
  for (const onnx::NodeProto& node : graph.node()) {
    int depth = 0;
    for (const std::string& input : node.input()) {
      depth = std::max(depth, depths[input]);
    }
    for (const std::string& output : node.output()) {
      depths[output] = depth + (node.op_type() == "Conv" ? 1 : 0);
    }
  }
  return depths;
}

}  // namespace

std::shared_ptr<const OnnxFile> with_int8(Draft draft, std::span<const Group> groups) {
  std::map<std::string, int> depths = depths_in(draft.graph());
  std::map<std::string, std::string> pairs;
  for (const Group& group : groups) {
    for (const Layer& layer : group.layers) {
      if (!pairs.contains(layer.input)) {
        pairs[layer.input] = add_pair(draft, layer.input, group.rounding().scale);
      }
      draft.graph().mutable_node(layer.node)->set_input(0, pairs[layer.input]);
      quantize_weights(draft, layer, group);
    }
  }

  // A residual's shortcut reads the pair too, so that no float copy of it need be kept.
  for (onnx::NodeProto& node : *draft.graph().mutable_node()) {
    if (rewrite::type_of(node) == "Add" && node.input_size() == 2) {
      const int shortcut = depths[node.input(0)] <= depths[node.input(1)] ? 0 : 1;
      if (pairs.contains(node.input(shortcut))) {
        node.set_input(shortcut, pairs[node.input(shortcut)]);
      }
    }
  }
  return std::move(draft).finish();
}

}  // namespace zerohop::quantize
