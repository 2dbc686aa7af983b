#include "engine/native/onnx_reader.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <string_view>

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "core/files.hpp"
#include "core/half.hpp"
#include "engine/external_data.hpp"
#include "engine/node_order.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop::native {
namespace {

/// No bytes in the file vouch for the other extents of an empty tensor.
constexpr double kMostEmptyBulk = 1 << 16;

bool is_standard(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx";
}

std::string type_of(const onnx::NodeProto& node) {
  return is_standard(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
}

template <class Numbers>
std::vector<double> widen(const Numbers& numbers) {
  return {numbers.begin(), numbers.end()};
}

template <class Element>
std::vector<double> unpack(std::string_view bytes) {
  std::vector<double> values(bytes.size() / sizeof(Element));
  for (std::size_t index = 0; index < values.size(); ++index) {
    Element element;
    std::memcpy(&element, bytes.data() + index * sizeof(Element), sizeof(Element));
    values[index] = static_cast<double>(element);
  }
  return values;
}

std::vector<double> raw_elements(std::string_view bytes, DataType type) {
  switch (type) {
    case DataType::Bool:
    case DataType::UInt8:
      return unpack<std::uint8_t>(bytes);
    case DataType::Int8:
      return unpack<std::int8_t>(bytes);
    case DataType::Int32:
      return unpack<std::int32_t>(bytes);
    case DataType::Int64:
      return unpack<std::int64_t>(bytes);
    case DataType::Float16:
      return unpack<Half>(bytes);
    case DataType::Float32:
      return unpack<float>(bytes);
    case DataType::Float64:
      return unpack<double>(bytes);
  }
  return {};
}

std::vector<double> listed_elements(const onnx::TensorProto& tensor, DataType type) {
  if (type == DataType::Float32) {
    return widen(tensor.float_data());
  }
  if (type == DataType::Float64) {
    return widen(tensor.double_data());
  }
  if (type == DataType::Int64) {
    return widen(tensor.int64_data());
  }
  std::vector<double> values = widen(tensor.int32_data());
  if (type == DataType::Float16) {
    std::ranges::transform(tensor.int32_data(), values.begin(), [](std::int32_t bits) {
      return static_cast<double>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits)));
    });
  }
  return values;
}

class TensorReader {
 public:
  explicit TensorReader(const OnnxFile& file) : file_(file) {}

  Node read(const onnx::TensorProto& tensor) {
    const std::optional<DataType> type = from_onnx_type(tensor.data_type());
    if (!type || tensor.dims_size() > Shape::kMaxRank) {
      throw Error(
          "model.operator",
          fmt::format("the native engine cannot hold tensor '{}' of {}: ONNX type {}, {} axes",
                      tensor.name(), quoted(file_.path), tensor.data_type(), tensor.dims_size()),
          "use --backend auto or onnxruntime");
    }
    std::vector<double> values;
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
      values = raw_elements(external_bytes(tensor), *type);
    } else if (tensor.has_raw_data()) {
      values = raw_elements(tensor.raw_data(), *type);
    } else {
      values = listed_elements(tensor, *type);
    }

    double expected = 1;
    for (const std::int64_t extent : tensor.dims()) {
      expected *= extent < 0 ? NAN : static_cast<double>(extent);
    }
    if (expected != static_cast<double>(values.size())) {
      throw Error("model.invalid",
                  fmt::format("tensor '{}' of {} has {} elements, which its shape contradicts",
                              tensor.name(), quoted(file_.path), values.size()),
                  "export or download it again")
          .with_values(std::to_string(values.size()), fmt::format("{}", expected));
    }
    const Shape shape(std::span(tensor.dims().data(), tensor.dims().size()));
    if (values.empty() && bulk_of(shape) > kMostEmptyBulk) {
      throw Error("model.operator",
                  fmt::format("the native engine cannot hold tensor '{}' of {}: it is empty, but "
                              "of shape {}",
                              tensor.name(), quoted(file_.path), to_string(shape)),
                  "use --backend auto or onnxruntime");
    }
    return {tensor.name(), Constant(std::move(values), type), {}, shape};
  }

 private:
  std::string_view external_bytes(const onnx::TensorProto& tensor) {
    std::string location;
    std::size_t offset = 0;
    std::size_t length = std::string_view::npos;
    for (const auto& entry : tensor.external_data()) {
      const std::string& text = entry.value();
      if (entry.key() == "location") {
        location = text;
      } else if (entry.key() == "offset" || entry.key() == "length") {
        std::from_chars(text.data(), text.data() + text.size(),
                        entry.key() == "offset" ? offset : length);
      }
    }
    // Exporters write one file for all tensors or one for each, so the last is the one to keep.
    if (const auto path = external_data_path(file_.path, location); path != open_path_) {
      open_bytes_ = read_file(path);
      open_path_ = path;
    }
    return std::string_view(open_bytes_).substr(std::min(offset, open_bytes_.size()), length);
  }

  const OnnxFile& file_;
  std::filesystem::path open_path_;
  std::string open_bytes_;
};

Attribute read_attribute(const onnx::AttributeProto& attribute, TensorReader& tensors) {
  const auto numbers = [](std::vector<double> values, bool integer, const Shape& shape) {
    return Node{{}, Constant(std::move(values), integer), {}, shape};
  };
  switch (attribute.type()) {
    case onnx::AttributeProto::INT:
      return numbers({static_cast<double>(attribute.i())}, true, {});
    case onnx::AttributeProto::FLOAT:
      return numbers({attribute.f()}, false, {});
    case onnx::AttributeProto::INTS:
      return numbers(widen(attribute.ints()), true, {attribute.ints_size()});
    case onnx::AttributeProto::FLOATS:
      return numbers(widen(attribute.floats()), false, {attribute.floats_size()});
    case onnx::AttributeProto::TENSOR:
      return tensors.read(attribute.t());
    default:
      return attribute.s();
  }
}

}  // namespace

int read_opset(const OnnxFile& file) {
  for (const auto& opset : file.model().opset_import()) {
    if (is_standard(opset.domain())) {
      return static_cast<int>(opset.version());
    }
  }
  return 0;
}

std::vector<std::string> read_node_types(const OnnxFile& file) {
  const auto& nodes = file.model().graph().node();
  std::vector<std::string> types(nodes.size());
  std::ranges::transform(nodes, types.begin(), type_of);
  return types;
}

std::vector<OnnxNode> read_nodes(const OnnxFile& file) {
  TensorReader tensors(file);
  std::vector<OnnxNode> nodes;
  const onnx::GraphProto& graph = file.model().graph();
  for (const int index : needed_nodes_in_order(graph, file.path)) {
    const onnx::NodeProto& source = graph.node(index);
    OnnxNode node{.name = source.name(),
                  .type = type_of(source),
                  .inputs = {source.input().begin(), source.input().end()},
                  .outputs = {source.output().begin(), source.output().end()}};
    if (node.name.empty() && !node.outputs.empty()) {
      node.name = node.outputs.front();
    }
    for (const onnx::AttributeProto& attribute : source.attribute()) {
      node.attributes.emplace(attribute.name(), read_attribute(attribute, tensors));
    }
    nodes.push_back(std::move(node));
  }
  return nodes;
}

std::vector<Node> read_initializers(const OnnxFile& file) {
  TensorReader tensors(file);
  std::vector<Node> constants;
  for (const onnx::TensorProto& tensor : file.model().graph().initializer()) {
    constants.push_back(tensors.read(tensor));
  }
  return constants;
}

}  // namespace zerohop::native
