#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <onnx/onnx_pb.h>

#include "zerohop/tensor.hpp"

// Reading and making the parts of an ONNX model.

namespace zerohop::rewrite {

using Integers = std::vector<std::int64_t>;

/// The operator's name, with its domain in front unless that is the standard one.
std::string type_of(const onnx::NodeProto& node);
/// Such as `Conv '/model.0/Conv'`, for a message.
std::string describe(const onnx::NodeProto& node);
/// Empty for an input that is left out.
std::string input_of(const onnx::NodeProto& node, int index);

/// Null if the node has none of that name.
const onnx::AttributeProto* find_attribute(const onnx::NodeProto& node, std::string_view name);
std::int64_t integer_attribute(const onnx::NodeProto& node, std::string_view name,
                               std::int64_t fallback);
Integers list_attribute(const onnx::NodeProto& node, std::string_view name,
                        const Integers& fallback = {});
std::string text_attribute(const onnx::NodeProto& node, std::string_view name);
void remove_attribute(onnx::NodeProto& node, std::string_view name);
void set_attribute(onnx::NodeProto& node, const std::string& name, std::int64_t value);

/// It is named after its output.
onnx::NodeProto make_node(const std::string& type, const std::vector<std::string>& inputs,
                          const std::string& output);
/// A tensor of this TensorProto type, whose shape is left open.
onnx::ValueInfoProto make_port(const std::string& name, int type);

/// Empty if an extent is negative, or the product could not be the size of a tensor.
std::optional<std::int64_t> product(std::span<const std::int64_t> extents);
Integers extents_of(const onnx::TensorProto& tensor);

/// Each is empty unless the tensor is of such a type, and holds as much as its shape says.
std::optional<std::vector<float>> reals_of(const onnx::TensorProto& tensor);
std::optional<Integers> integers_of(const onnx::TensorProto& tensor);

/// `type` is Float32 or Float16.
onnx::TensorProto real_tensor(std::span<const float> values, const Integers& extents,
                              DataType type = DataType::Float32);
onnx::TensorProto int8_tensor(std::span<const std::int8_t> values, const Integers& extents);
onnx::TensorProto list_tensor(const Integers& values);
/// Of a dense tensor in host memory.
onnx::TensorProto to_proto(const Tensor& tensor);

}  // namespace zerohop::rewrite
