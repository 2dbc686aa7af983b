#include "engine/batching.hpp"

#include <algorithm>
#include <set>
#include <string>

#include <onnx/onnx_pb.h>

namespace zerohop {
namespace {

/// The first of an operator's inputs whose values, and not only its shape, size the result.
int first_sizing_input(const onnx::NodeProto& node) {
  static const std::set<std::string> from_first{
      "BlackmanWindow",    "ConstantOfShape", "HammingWindow", "HannWindow", "MelWeightMatrix",
      "NonMaxSuppression", "NonZero",         "Range",         "Unique"};
  static const std::set<std::string> from_second{
      "AffineGrid", "CenterCropPad", "Col2Im", "Compress", "DFT",
      "Expand",     "MaxUnpool",     "OneHot", "Pad",      "Reshape",
      "Resize",     "SequenceAt",    "Slice",  "Split",    "SplitToSequence",
      "Squeeze",    "STFT",          "Tile",   "TopK",     "Unsqueeze",
      "Upsample"};
  const std::string& type = node.op_type();
  if (from_first.contains(type)) {
    return 0;
  }
  return from_second.contains(type) || type.starts_with("Reduce") ? 1 : node.input_size();
}

/// Branches, loops and the file's own functions may hold anything.
bool is_opaque(const onnx::NodeProto& node, const onnx::ModelProto& model) {
  const auto is_called = [&](const onnx::FunctionProto& function) {
    return function.name() == node.op_type() && function.domain() == node.domain();
  };
  return std::ranges::any_of(node.attribute(), &onnx::AttributeProto::has_g) ||
         std::ranges::any_of(model.functions(), is_called);
}

/// Follows the inputs' values through the graph, to see if any of them sizes a tensor.
bool sizes_by_data(const OnnxFile& file) {
  std::set<std::string> from_data;
  for (const TensorSpec& input : file.inputs) {
    from_data.insert(input.name);
  }
  const auto is_data = [&](const std::string& name) { return from_data.contains(name); };
  for (const onnx::NodeProto& node : file.model().graph().node()) {
    const auto& inputs = node.input();
    const int first = std::min(first_sizing_input(node), inputs.size());
    if (is_opaque(node, file.model()) ||
        std::any_of(inputs.begin() + first, inputs.end(), is_data)) {
      return true;
    }
    const bool reads_values = node.op_type() != "Shape" && node.op_type() != "Size";
    if (reads_values && std::ranges::any_of(inputs, is_data)) {
      from_data.insert(node.output().begin(), node.output().end());
      // An optional input that is left out has this name too.
      from_data.erase("");
    }
  }
  return false;
}

bool is_open(std::int64_t extent) {
  return extent == Shape::kDynamic;
}

}  // namespace

std::string_view why_unbatched(const OnnxFile& file) {
  if (file.inputs.empty()) {
    return "it has no input";
  }
  const std::int64_t exported = std::max<std::int64_t>(file.inputs.front().shape[0], 1);
  bool leaves_shapes_open = false;
  for (const TensorSpec& output : file.outputs) {
    const Shape& shape = output.shape;
    const bool is_unranked = file.unranked.contains(output.name);
    if (!is_unranked && (shape.rank() == 0 || (!is_open(shape[0]) && shape[0] != exported))) {
      return kOutputLacksBatch;
    }
    leaves_shapes_open |= is_unranked || !is_fixed(shape);
  }
  return leaves_shapes_open && sizes_by_data(file) ? "an output's shape may depend on the data"
                                                   : "";
}

std::string_view why_unbatched(std::span<const Shape> inputs) {
  const auto is_item = [](const Shape& shape) {
    return shape.rank() > 0 && (shape[0] == 1 || is_open(shape[0])) && shape.elements() != 0;
  };
  return std::ranges::all_of(inputs, is_item) ? "" : "an input is not one item of a batch";
}

bool is_fixed(const Shape& shape) {
  return std::ranges::none_of(shape, is_open);
}

std::vector<Shape> shapes_of(std::span<const TensorSpec> specs) {
  std::vector<Shape> shapes(specs.size());
  std::ranges::transform(specs, shapes.begin(), &TensorSpec::shape);
  return shapes;
}

}  // namespace zerohop
