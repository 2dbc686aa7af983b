#include "engine/model_builder.hpp"

#include <algorithm>
#include <cmath>

#include <onnx/onnx_pb.h>

#include "core/files.hpp"
#include "core/half.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop::testing {
namespace {

onnx::TypeProto::Tensor& describe(onnx::ValueInfoProto& value, const std::string& name,
                                  DataType type) {
  value.set_name(name);
  auto& tensor = *value.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(to_onnx_type(type));
  return tensor;
}

void describe(onnx::ValueInfoProto& value, const std::string& name, DataType type,
              const Shape& shape) {
  auto& axes = *describe(value, name, type).mutable_shape();
  for (const std::int64_t extent : shape) {
    auto& axis = *axes.add_dim();
    if (extent != Shape::kDynamic) {
      axis.set_dim_value(extent);
    }
  }
}

}  // namespace

ModelBuilder::ModelBuilder(int opset, DataType type, unsigned seed)
    : model_(std::make_shared<onnx::ModelProto>()), type_(type), random_(seed) {
  model_->set_ir_version(8);
  model_->add_opset_import()->set_version(opset);
}

std::string ModelBuilder::input(const Shape& shape, DataType type) {
  std::string name = fresh_name();
  describe(*model_->mutable_graph()->add_input(), name, type, shape);
  return name;
}

void ModelBuilder::output(const std::string& name, int rank) {
  output(name, Shape(Integers(rank, Shape::kDynamic)), type_);
}

void ModelBuilder::output(const std::string& name, const Shape& shape, DataType type) {
  describe(*model_->mutable_graph()->add_output(), name, type, shape);
}

std::string ModelBuilder::unranked_input() {
  std::string name = fresh_name();
  describe(*model_->mutable_graph()->add_input(), name, type_);
  return name;
}

void ModelBuilder::unranked_output(const std::string& name) {
  describe(*model_->mutable_graph()->add_output(), name, type_);
}

void ModelBuilder::metadata(const std::string& key, const std::string& value) {
  auto& entry = *model_->add_metadata_props();
  entry.set_key(key);
  entry.set_value(value);
}

std::string ModelBuilder::constant(DataType type, const Shape& shape, const void* data) {
  auto& tensor = *model_->mutable_graph()->add_initializer();
  tensor.set_name(fresh_name());
  tensor.set_data_type(to_onnx_type(type));
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  tensor.mutable_raw_data()->assign(static_cast<const char*>(data),
                                    shape.elements() * size_of(type));
  return tensor.name();
}

std::string ModelBuilder::integers(const Integers& values) {
  return constant(DataType::Int64, {std::ssize(values)}, values.data());
}

std::string ModelBuilder::integer(std::int64_t value) {
  return constant(DataType::Int64, {}, &value);
}

std::string ModelBuilder::floats(const Shape& shape, const std::vector<float>& values) {
  std::vector<Half> halves(values.size());
  std::ranges::transform(values, halves.begin(),
                         [](float value) { return static_cast<Half>(value); });
  return type_ == DataType::Float16 ? constant(type_, shape, halves.data())
                                    : constant(type_, shape, values.data());
}

std::string ModelBuilder::scales(const std::vector<float>& values) {
  return constant(DataType::Float32, {std::ssize(values)}, values.data());
}

std::string ModelBuilder::noise(const Shape& shape, float deviation) {
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(shape.elements());
  std::ranges::generate(values, [&] { return normal(random_); });
  return floats(shape, values);
}

std::string ModelBuilder::node(const std::string& type, const Names& inputs,
                               const Attributes& attributes) {
  return node_with_outputs(1, type, inputs, attributes).front();
}

Names ModelBuilder::node_with_outputs(int count, const std::string& type, const Names& inputs,
                                      const Attributes& attributes) {
  auto& added = *model_->mutable_graph()->add_node();
  added.set_op_type(type);
  added.mutable_input()->Add(inputs.begin(), inputs.end());
  while (added.output_size() < count) {
    added.add_output(fresh_name());
  }
  for (const auto& [name, value] : attributes) {
    auto& attribute = *added.add_attribute();
    attribute.set_name(name);
    if (const auto* number = std::get_if<int>(&value)) {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(*number);
    } else if (const auto* real = std::get_if<float>(&value)) {
      attribute.set_type(onnx::AttributeProto::FLOAT);
      attribute.set_f(*real);
    } else if (const auto* list = std::get_if<Integers>(&value)) {
      attribute.set_type(onnx::AttributeProto::INTS);
      attribute.mutable_ints()->Add(list->begin(), list->end());
    } else {
      attribute.set_type(onnx::AttributeProto::STRING);
      attribute.set_s(std::get<std::string>(value));
    }
  }
  return {added.output().begin(), added.output().end()};
}

std::string ModelBuilder::conv(const std::string& image, int channels, int filters, int size,
                               int stride, int groups, Attributes attributes) {
  const int depth = channels / groups;
  if (!attributes.contains("auto_pad")) {
    attributes.emplace("pads", Integers(4, size / 2));
  }
  attributes.emplace("strides", Integers(2, stride));
  attributes.emplace("group", groups);
  const float deviation = std::sqrt(2.0F / static_cast<float>(depth * size * size));
  const Shape shape{filters, depth, size, size};
  const std::string weights =
      quantizes_weights_ ? integer_noise(shape, deviation) : noise(shape, deviation);
  return node("Conv", {image, weights, noise({filters}, 0.3F)}, attributes);
}

std::string ModelBuilder::integer_noise(const Shape& shape, float deviation) {
  // Seven bits, so that ONNX Runtime's sums of pairs cannot saturate on a processor without VNNI.
  std::uniform_int_distribution<int> any_integer(-63, 63);
  std::uniform_real_distribution<float> any_scale(deviation / 50, deviation / 30);
  std::vector<std::int8_t> bytes(shape.elements());
  std::vector<float> steps(shape[0]);
  std::ranges::generate(bytes, [&] { return static_cast<std::int8_t>(any_integer(random_)); });
  std::ranges::generate(steps, [&] { return any_scale(random_); });
  const std::vector<std::int8_t> zeros(shape[0]);
  return node("DequantizeLinear",
              {constant(DataType::Int8, shape, bytes.data()), scales(steps),
               constant(DataType::Int8, {shape[0]}, zeros.data())},
              {{"axis", 0}});
}

std::string ModelBuilder::rounded(const std::string& value, float scale, int zero_point,
                                  DataType type) {
  const auto byte = static_cast<std::uint8_t>(zero_point);
  const std::string step = floats({}, {scale});
  const std::string zero = constant(type, {}, &byte);
  return node("DequantizeLinear", {node("QuantizeLinear", {value, step, zero}), step, zero});
}

std::string ModelBuilder::silu(const std::string& value) {
  return node("Mul", {value, node("Sigmoid", {value})});
}

void ModelBuilder::reverse_nodes() {
  auto& nodes = *model_->mutable_graph()->mutable_node();
  std::reverse(nodes.begin(), nodes.end());
}

void ModelBuilder::move_weights(const std::filesystem::path& file, const std::string& location) {
  std::string bytes;
  for (auto& tensor : *model_->mutable_graph()->mutable_initializer()) {
    if (tensor.data_type() != to_onnx_type(type_)) {
      continue;
    }
    const std::map<std::string, std::string> entries{
        {"location", location},
        {"offset", std::to_string(bytes.size())},
        {"length", std::to_string(tensor.raw_data().size())}};
    for (const auto& [key, value] : entries) {
      auto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    bytes += tensor.raw_data();
    tensor.clear_raw_data();
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
  }
  write_file_atomically(file, bytes);
}

std::filesystem::path ModelBuilder::save() const {
  std::filesystem::path path = folder_ / "model.onnx";
  write_file_atomically(path, model_->SerializeAsString());
  return path;
}

}  // namespace zerohop::testing
