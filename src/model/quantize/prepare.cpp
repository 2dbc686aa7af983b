#include "model/quantize/prepare.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/files.hpp"
#include "model/quantize/probe.hpp"

namespace zerohop::quantize {
namespace {

using rewrite::Draft;

constexpr std::int64_t kOldestOpset = 11;
constexpr std::int64_t kNeededOpset = 13;
constexpr std::int64_t kIrVersionOfNeededOpset = 7;

void refuse_quantized(const OnnxFile& file) {
  for (const char* type : {"ConvInteger", "DequantizeLinear", "DynamicQuantizeLinear",
                           "MatMulInteger", "QLinearConv", "QLinearMatMul", "QuantizeLinear"}) {
    if (file.operators.contains(type)) {
      throw Error("model.quantized",
                  fmt::format("{} is quantised already: it uses {}", quoted(file.path), type),
                  "run it as it is, or quantise the FP32 or FP16 export that it came from");
    }
  }
}

void widen(onnx::TensorProto& tensor) {
  if (tensor.data_type() != onnx::TensorProto::FLOAT16) {
    return;
  }
  if (const std::optional<std::vector<float>> values = rewrite::reals_of(tensor)) {
    onnx::TensorProto wide = rewrite::real_tensor(*values, rewrite::extents_of(tensor));
    wide.set_name(tensor.name());
    tensor = std::move(wide);
  }
}

/// QuantizeLinear takes no FP16 before opset 19, and back ends choose their own precision anyway.
void widen(onnx::GraphProto& graph) {
  for (onnx::TensorProto& tensor : *graph.mutable_initializer()) {
    widen(tensor);
  }
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_t()) {
        widen(*attribute.mutable_t());
      }
    }
    if (rewrite::type_of(node) == "Cast" &&
        rewrite::integer_attribute(node, "to", 0) == onnx::TensorProto::FLOAT16) {
      rewrite::set_attribute(node, "to", onnx::TensorProto::FLOAT);
    }
  }
  for (auto* ports : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()}) {
    for (onnx::ValueInfoProto& port : *ports) {
      if (port.type().tensor_type().elem_type() == onnx::TensorProto::FLOAT16) {
        port.mutable_type()->mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
      }
    }
  }
}

void move_to_input(Draft& draft, onnx::NodeProto& node, const std::string& attribute) {
  if (rewrite::find_attribute(node, attribute) != nullptr) {
    node.add_input(draft.store(fmt::format("{}_{}", node.output(0), attribute),
                               rewrite::list_tensor(rewrite::list_attribute(node, attribute))));
    rewrite::remove_attribute(node, attribute);
  }
}

bool is_softmax(const onnx::NodeProto& node) {
  const std::string type = rewrite::type_of(node);
  return type == "Softmax" || type == "LogSoftmax" || type == "Hardmax";
}

/// It used to take its axis and all after it as one.
void upgrade_softmax(Draft& draft, onnx::NodeProto& node, std::int64_t rank) {
  const std::int64_t axis = rewrite::integer_attribute(node, "axis", 1);
  rewrite::set_attribute(node, "axis", -1);
  if (axis == -1 || axis == rank - 1) {
    return;
  }
  const std::string input = node.input(0);
  const std::string output = node.output(0);
  const std::string shape = draft.new_name(input + "_shape");
  node.set_input(0, draft.new_name(input + "_flat"));
  node.set_output(0, draft.new_name(output + "_flat"));
  onnx::NodeProto flatten = rewrite::make_node("Flatten", {input}, node.input(0));
  rewrite::set_attribute(flatten, "axis", axis);
  onnx::NodeProto restore = rewrite::make_node("Reshape", {node.output(0), shape}, output);
  restore.set_name(draft.new_name(output + "_restore"));
  for (const auto& added : {rewrite::make_node("Shape", {input}, shape), flatten, restore}) {
    *draft.graph().add_node() = added;
  }
}

/// These are the operators whose meaning or signature changed in opsets 12 and 13.
void upgrade_node(Draft& draft, onnx::NodeProto& node,
                  const std::map<std::string, rewrite::Integers>& shapes) {
  const std::string type = rewrite::type_of(node);
  if (type == "Split") {
    move_to_input(draft, node, "split");
  } else if (type == "Squeeze" || type == "Unsqueeze" || type == "ReduceSum") {
    move_to_input(draft, node, "axes");
  } else if (type == "Dropout") {
    rewrite::remove_attribute(node, "ratio");
  } else if (is_softmax(node)) {
    upgrade_softmax(draft, node, std::ssize(shapes.at(node.input(0))));
  } else if (type == "Resize") {
    // What is not used was given as an empty tensor, and is now left out.
    for (std::string& input : *node.mutable_input()) {
      const onnx::TensorProto* const tensor = draft.stored(input);
      if (tensor != nullptr && rewrite::product(rewrite::extents_of(*tensor)) == 0) {
        input.clear();
      }
    }
  }
}

bool has_dropped_resize_mode(const onnx::NodeProto& node) {
  return rewrite::text_attribute(node, "coordinate_transformation_mode") == "tf_half_pixel_for_nn";
}

}  // namespace

Error not_quantizable(const OnnxFile& file, std::string_view reason, const std::string& remedy) {
  return {"model.not_quantizable",
          fmt::format("{} cannot be quantised, since {}", quoted(file.path), reason), remedy};
}

Draft float_draft(const OnnxFile& file) {
  refuse_quantized(file);
  if (rewrite::has_subgraphs(file) || !file.model().functions().empty()) {
    throw not_quantizable(file, "it has a branch, a loop or functions of its own",
                          "simplify it, or export it at a fixed size");
  }
  Draft draft(file);
  if (draft.opset() < kOldestOpset ||
      std::ranges::any_of(draft.graph().node(), has_dropped_resize_mode)) {
    throw not_quantizable(file, fmt::format("its opset {} is too old", draft.opset()),
                          fmt::format("export it with opset {} or later", kNeededOpset));
  }
  widen(draft.graph());
  return draft;
}

void upgrade_opset(Draft& draft, const Frames& frames) {
  if (draft.opset() >= kNeededOpset) {
    return;
  }
  std::vector<std::string> softmax_inputs;
  for (const onnx::NodeProto& node : draft.graph().node()) {
    if (is_softmax(node)) {
      softmax_inputs.push_back(rewrite::input_of(node, 0));
    }
  }
  std::map<std::string, rewrite::Integers> shapes;
  if (!softmax_inputs.empty()) {
    shapes = measure_shapes(draft, frames, softmax_inputs);
  }
  for (int index = 0, count = draft.graph().node_size(); index < count; ++index) {
    upgrade_node(draft, *draft.graph().mutable_node(index), shapes);
  }

  onnx::ModelProto& model = draft.model();
  model.set_ir_version(std::max(model.ir_version(), kIrVersionOfNeededOpset));
  for (onnx::OperatorSetIdProto& set : *model.mutable_opset_import()) {
    if (set.domain().empty() || set.domain() == "ai.onnx") {
      set.set_version(kNeededOpset);
    }
  }
}

}  // namespace zerohop::quantize
