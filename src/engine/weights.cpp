#include "engine/weights.hpp"

#include <functional>
#include <numeric>

#include <onnx/onnx_pb.h>

namespace zerohop {

std::map<int, double> count_weights(const OnnxFile& file) {
  std::map<int, double> counts;
  // The extents are unchecked, and their product may overflow an integer.
  const auto add = [&counts](const onnx::TensorProto& tensor) {
    counts[tensor.data_type()] +=
        std::accumulate(tensor.dims().begin(), tensor.dims().end(), 1.0, std::multiplies<double>());
  };
  const onnx::GraphProto& graph = file.model().graph();
  for (const onnx::TensorProto& tensor : graph.initializer()) {
    add(tensor);
  }
  for (const onnx::NodeProto& node : graph.node()) {
    if (node.op_type() == "Constant" && node.attribute_size() == 1 && node.attribute(0).has_t()) {
      add(node.attribute(0).t());
    }
  }
  return counts;
}

}  // namespace zerohop
