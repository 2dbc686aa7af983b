#include "engine/weights.hpp"

#include <numeric>

#include <onnx/onnx_pb.h>

namespace zerohop {

std::map<std::string, const onnx::TensorProto*> weights_of(const OnnxFile& file) {
  std::map<std::string, const onnx::TensorProto*> weights;
  const onnx::GraphProto& graph = file.model().graph();
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    weights[tensor.name()] = &tensor;
  }
  for (const onnx::NodeProto& node : graph.node()) {
    if (node.op_type() == "Constant" && node.output_size() == 1 && node.attribute_size() == 1 &&
        node.attribute(0).has_t()) {
      weights[node.output(0)] = &node.attribute(0).t();
    }
  }
  return weights;
}

std::map<int, double> count_weights(const OnnxFile& file) {
  std::map<int, double> counts;
  for (const auto& [name, tensor] : weights_of(file)) {
    // The extents are unchecked, and their product may overflow an integer.
    counts[tensor->data_type()] += std::accumulate(
        tensor->dims().begin(), tensor->dims().end(), 1.0,
        [](double product, auto extent) { return product * static_cast<double>(extent); });
  }
  return counts;
}

}  // namespace zerohop
