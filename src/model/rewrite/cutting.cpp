#include "model/rewrite/cutting.hpp"

#include <algorithm>
#include <ranges>

#include "engine/onnx_types.hpp"

namespace zerohop::rewrite {
namespace {

bool makes(const onnx::NodeProto& node, const std::string& tensor) {
  return std::ranges::count(node.output(), tensor) > 0;
}

onnx::ValueInfoProto port_for(const TensorSpec& spec) {
  onnx::ValueInfoProto port = make_port(spec.name, to_onnx_type(spec.type));
  onnx::TensorShapeProto& shape = *port.mutable_type()->mutable_tensor_type()->mutable_shape();
  for (const std::int64_t extent : spec.shape) {
    onnx::TensorShapeProto::Dimension& axis = *shape.add_dim();
    if (extent != Shape::kDynamic) {
      axis.set_dim_value(extent);
    }
  }
  return port;
}

}  // namespace

std::vector<const onnx::NodeProto*> nodes_of_type(const Draft& draft, std::string_view type) {
  std::vector<const onnx::NodeProto*> found;
  for (const onnx::NodeProto& node : draft.graph().node()) {
    if (type_of(node) == type && node.output_size() > 0) {
      found.push_back(&node);
    }
  }
  return found;
}

const onnx::NodeProto* back_to(const Draft& draft, std::string tensor, std::string_view type) {
  for (const onnx::NodeProto& node : std::views::reverse(draft.graph().node())) {
    if (!tensor.empty() && makes(node, tensor)) {
      if (type_of(node) == type) {
        return &node;
      }
      tensor = input_of(node, 0);
    }
  }
  return nullptr;
}

const onnx::TensorProto* stored_behind(const Draft& draft, std::string tensor) {
  for (const onnx::NodeProto& node : std::views::reverse(draft.graph().node())) {
    if (type_of(node) == "Identity" && makes(node, tensor)) {
      tensor = input_of(node, 0);
    }
  }
  return draft.stored(tensor);
}

std::string add_node(Draft& draft, const std::string& type, const std::vector<std::string>& inputs,
                     const std::string& wish) {
  std::string name = draft.new_name(wish);
  *draft.graph().add_node() = make_node(type, inputs, name);
  return name;
}

void set_outputs(Draft& draft, const std::vector<TensorSpec>& outputs) {
  draft.graph().clear_output();
  for (const TensorSpec& output : outputs) {
    *draft.graph().add_output() = port_for(output);
  }
}

onnx::NodeProto& start_at_first_convolution(Draft& draft, TensorSpec input) {
  onnx::NodeProto& first = *std::ranges::find(*draft.graph().mutable_node(), "Conv", type_of);
  input.name = draft.new_name(input.name);
  const std::string replaced = input_of(first, 0);
  for (onnx::NodeProto& node : *draft.graph().mutable_node()) {
    std::ranges::replace(*node.mutable_input(), replaced, input.name);
  }
  draft.graph().clear_input();
  *draft.graph().add_input() = port_for(input);
  // The shapes that the exporter noted may no longer hold.
  draft.graph().clear_value_info();
  return first;
}

}  // namespace zerohop::rewrite
