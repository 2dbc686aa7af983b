#include "engine/openvino/integer_kernels.hpp"

#include <algorithm>
#include <cstdlib>

#include <onnx/onnx_pb.h>

#include "engine/weights.hpp"

namespace zerohop::vino {
namespace {

using Weights = std::map<std::string, const onnx::TensorProto*>;

bool gives_unsigned(const onnx::NodeProto& quantise, const Weights& weights) {
  if (quantise.input_size() < 3 || quantise.input(2).empty()) {
    return std::ranges::none_of(quantise.attribute(), [](const onnx::AttributeProto& attribute) {
      return attribute.name() == "output_dtype" && attribute.i() != onnx::TensorProto::UINT8;
    });
  }
  const auto zero_point = weights.find(quantise.input(2));
  return zero_point != weights.end() && zero_point->second->data_type() == onnx::TensorProto::UINT8;
}

/// Two products of such weights with bytes fit in 16 bits.
bool fits_seven_bits(const onnx::TensorProto& tensor) {
  constexpr int kLargest = 64;
  const auto fits = [](auto value) {
    return std::abs(static_cast<std::int8_t>(value)) <= kLargest;
  };
  return tensor.data_type() == onnx::TensorProto::INT8 &&
         tensor.data_location() != onnx::TensorProto::EXTERNAL &&
         std::ranges::all_of(tensor.raw_data(), fits) &&
         std::ranges::all_of(tensor.int32_data(), fits);
}

bool all_fit_seven_bits(const Weights& weights) {
  int filters = 0;
  int narrow = 0;
  for (const auto& [name, tensor] : weights) {
    const int type = tensor->data_type();
    // Zero points have at most one axis.
    if (tensor->dims_size() > 1 &&
        (type == onnx::TensorProto::INT8 || type == onnx::TensorProto::UINT8)) {
      ++filters;
      narrow += fits_seven_bits(*tensor) ? 1 : 0;
    }
  }
  return filters > 0 && narrow == filters;
}

bool has_vnni() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512vnni") || __builtin_cpu_supports("avxvnni");
#else
  return false;
#endif
}

}  // namespace

bool are_integer_kernels_sound(const OnnxFile& file) {
  const Weights weights = weights_of(file);
  const auto gives_signed = [&weights](const onnx::NodeProto& node) {
    return node.op_type() == "QuantizeLinear" && !gives_unsigned(node, weights);
  };
  return file.operators.contains("QuantizeLinear") &&
         std::ranges::none_of(file.model().graph().node(), gives_signed) &&
         (has_vnni() || all_fit_seven_bits(weights));
}

}  // namespace zerohop::vino
