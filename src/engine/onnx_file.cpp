#include "engine/onnx_file.hpp"

#include <utility>

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "core/files.hpp"
#include "engine/digest.hpp"
#include "engine/external_data.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop {
namespace {

/// What a model uses, down through its subgraphs and functions.
struct Survey {
  std::set<std::string> operators;
  std::set<std::string> external_files;

  void add(const onnx::TensorProto& tensor) {
    for (const auto& entry : tensor.external_data()) {
      if (entry.key() == "location") {
        external_files.insert(entry.value());
      }
    }
  }

  void add(const onnx::SparseTensorProto& tensor) {
    add(tensor.values());
    add(tensor.indices());
  }

  void add(const onnx::AttributeProto& attribute) {
    add(attribute.t());
    add(attribute.sparse_tensor());
    add(attribute.g());
    add_all(attribute.tensors());
    add_all(attribute.sparse_tensors());
    add_all(attribute.graphs());
  }

  void add(const onnx::NodeProto& node) {
    operators.insert(node.op_type());
    add_all(node.attribute());
  }

  void add(const onnx::GraphProto& graph) {
    add_all(graph.initializer());
    add_all(graph.sparse_initializer());
    add_all(graph.node());
  }

  void add(const onnx::FunctionProto& function) {
    add_all(function.attribute_proto());
    add_all(function.node());
  }

  template <class Parts>
  void add_all(const Parts& parts) {
    for (const auto& part : parts) {
      add(part);
    }
  }
};

TensorSpec spec_of(const onnx::ValueInfoProto& value, const std::filesystem::path& path) {
  const auto& tensor = value.type().tensor_type();
  const std::optional<DataType> type = from_onnx_type(tensor.elem_type());
  if (!type || tensor.shape().dim_size() > Shape::kMaxRank) {
    throw Error("model.unsupported",
                fmt::format("'{}' in {} is not a tensor of a common type with at most {} axes",
                            value.name(), quoted(path), Shape::kMaxRank),
                "export the model with float, integer or boolean tensors as inputs and outputs");
  }
  std::vector<std::int64_t> extents;
  for (const auto& extent : tensor.shape().dim()) {
    extents.push_back(extent.dim_value() > 0 ? extent.dim_value() : Shape::kDynamic);
  }
  return {value.name(), *type, Shape(extents)};
}

void read_signature(const onnx::GraphProto& graph, OnnxFile& file) {
  std::set<std::string> initialised;
  for (const auto& initializer : graph.initializer()) {
    initialised.insert(initializer.name());
  }
  for (const auto& input : graph.input()) {
    if (!initialised.contains(input.name())) {
      file.inputs.push_back(spec_of(input, file.path));
    }
  }
  for (const auto& output : graph.output()) {
    file.outputs.push_back(spec_of(output, file.path));
  }
}

}  // namespace

std::shared_ptr<const OnnxFile> OnnxFile::load(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  auto model = std::make_shared<onnx::ModelProto>();
  if (!model->ParseFromString(bytes) || model->graph().output().empty() ||
      model->opset_import().empty()) {
    throw Error("model.invalid", quoted(path) + " is not an ONNX model, or is cut short",
                "export or download it again");
  }

  auto file = std::make_shared<OnnxFile>();
  file->path = path;
  read_signature(model->graph(), *file);
  for (const auto& entry : model->metadata_props()) {
    file->metadata[entry.key()] = entry.value();
  }

  Survey survey;
  survey.add(model->graph());
  survey.add_all(model->functions());
  file->operators = std::move(survey.operators);
  file->hash = digest(bytes);
  for (const std::string& location : survey.external_files) {
    file->hash = digest(file->hash + digest(read_file(external_data_path(path, location))));
  }
  file->model_ = std::move(model);
  return file;
}

}  // namespace zerohop
