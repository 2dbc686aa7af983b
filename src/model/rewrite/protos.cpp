#include "model/rewrite/protos.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include <fmt/format.h>

#include "core/half.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop::rewrite {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

constexpr std::int64_t kMostElements = std::int64_t{1} << 40;

/// `listed` is the field that holds the elements where they are not raw.
template <class Result, class Stored, class Field>
std::optional<std::vector<Result>> read(const onnx::TensorProto& tensor, const Field& listed) {
  std::vector<Result> values;
  if (tensor.has_raw_data()) {
    values.resize(tensor.raw_data().size() / sizeof(Stored));
    for (std::size_t index = 0; index < values.size(); ++index) {
      Stored value{};
      std::memcpy(&value, tensor.raw_data().data() + index * sizeof(Stored), sizeof(Stored));
      values[index] = static_cast<Result>(value);
    }
  } else if constexpr (std::is_same_v<Stored, Half>) {
    for (const std::int32_t bits : listed) {
      values.push_back(static_cast<Result>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits))));
    }
  } else {
    values.assign(listed.begin(), listed.end());
  }
  if (product(extents_of(tensor)) != std::ssize(values)) {
    return std::nullopt;
  }
  return values;
}

template <class Element>
onnx::TensorProto raw_tensor(std::span<const Element> values, const Integers& extents,
                             DataType type) {
  onnx::TensorProto tensor;
  tensor.set_data_type(to_onnx_type(type));
  tensor.mutable_dims()->Assign(extents.begin(), extents.end());
  tensor.set_raw_data(
      std::string(reinterpret_cast<const char*>(values.data()), values.size_bytes()));
  return tensor;
}

}  // namespace

std::string type_of(const onnx::NodeProto& node) {
  const bool is_standard = node.domain().empty() || node.domain() == "ai.onnx";
  return is_standard ? node.op_type() : fmt::format("{}.{}", node.domain(), node.op_type());
}

std::string describe(const onnx::NodeProto& node) {
  const bool is_named = !node.name().empty() || node.output().empty();
  return fmt::format("{} '{}'", type_of(node), is_named ? node.name() : node.output(0));
}

std::string input_of(const onnx::NodeProto& node, int index) {
  return index < node.input_size() ? node.input(index) : "";
}

const onnx::AttributeProto* find_attribute(const onnx::NodeProto& node, std::string_view name) {
  const auto found = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
  return found == node.attribute().end() ? nullptr : &*found;
}

std::int64_t integer_attribute(const onnx::NodeProto& node, std::string_view name,
                               std::int64_t fallback) {
  const onnx::AttributeProto* const attribute = find_attribute(node, name);
  return attribute == nullptr ? fallback : attribute->i();
}

Integers list_attribute(const onnx::NodeProto& node, std::string_view name,
                        const Integers& fallback) {
  const onnx::AttributeProto* const attribute = find_attribute(node, name);
  return attribute == nullptr ? fallback
                              : Integers(attribute->ints().begin(), attribute->ints().end());
}

std::string text_attribute(const onnx::NodeProto& node, std::string_view name) {
  const onnx::AttributeProto* const attribute = find_attribute(node, name);
  return attribute == nullptr ? "" : attribute->s();
}

void remove_attribute(onnx::NodeProto& node, std::string_view name) {
  auto& attributes = *node.mutable_attribute();
  const auto found = std::ranges::find(attributes, name, &onnx::AttributeProto::name);
  if (found != attributes.end()) {
    attributes.erase(found);
  }
}

void set_attribute(onnx::NodeProto& node, const std::string& name, std::int64_t value) {
  remove_attribute(node, name);
  onnx::AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_type(onnx::AttributeProto::INT);
  attribute.set_i(value);
}

onnx::NodeProto make_node(const std::string& type, const std::vector<std::string>& inputs,
                          const std::string& output) {
  onnx::NodeProto node;
  node.set_op_type(type);
  node.set_name(output);
  node.mutable_input()->Assign(inputs.begin(), inputs.end());
  node.add_output(output);
  return node;
}

onnx::ValueInfoProto make_port(const std::string& name, int type) {
  onnx::ValueInfoProto port;
  port.set_name(name);
  port.mutable_type()->mutable_tensor_type()->set_elem_type(type);
  return port;
}

std::optional<std::int64_t> product(std::span<const std::int64_t> extents) {
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 0 || (extent > 0 && count > kMostElements / extent)) {
      return std::nullopt;
    }
    count *= extent;
  }
  return count;
}

Integers extents_of(const onnx::TensorProto& tensor) {
  return {tensor.dims().begin(), tensor.dims().end()};
}

std::optional<std::vector<float>> reals_of(const onnx::TensorProto& tensor) {
  switch (tensor.data_type()) {
    case onnx::TensorProto::FLOAT:
      return read<float, float>(tensor, tensor.float_data());
    case onnx::TensorProto::FLOAT16:
      return read<float, Half>(tensor, tensor.int32_data());
    default:
      return std::nullopt;
  }
}

std::optional<Integers> integers_of(const onnx::TensorProto& tensor) {
  switch (tensor.data_type()) {
    case onnx::TensorProto::INT64:
      return read<std::int64_t, std::int64_t>(tensor, tensor.int64_data());
    case onnx::TensorProto::INT32:
      return read<std::int64_t, std::int32_t>(tensor, tensor.int32_data());
    default:
      return std::nullopt;
  }
}

onnx::TensorProto real_tensor(std::span<const float> values, const Integers& extents,
                              DataType type) {
  if (type == DataType::Float32) {
    return raw_tensor(values, extents, type);
  }
  std::vector<Half> halves(values.size());
  std::ranges::transform(values, halves.begin(), [](float value) { return Half(value); });
  return raw_tensor<Half>(halves, extents, type);
}

onnx::TensorProto int8_tensor(std::span<const std::int8_t> values, const Integers& extents) {
  return raw_tensor(values, extents, DataType::Int8);
}

onnx::TensorProto list_tensor(const Integers& values) {
  return raw_tensor<std::int64_t>(values, {std::ssize(values)}, DataType::Int64);
}

onnx::TensorProto to_proto(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  return raw_tensor<char>({tensor.data<char>(), shape.elements() * size_of(tensor.type())},
                          {shape.begin(), shape.end()}, tensor.type());
}

}  // namespace zerohop::rewrite
