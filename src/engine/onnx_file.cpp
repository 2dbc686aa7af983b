#include "engine/onnx_file.hpp"

#include <charconv>
#include <utility>

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "core/digest.hpp"
#include "core/files.hpp"
#include "engine/external_data.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop {
namespace {

/// What a model uses, down through its subgraphs and functions.
struct Survey {
  std::set<std::string> operators;
  std::set<std::string> external_files;
  std::vector<const onnx::TensorProto*> external_tensors;

  void add(const onnx::ModelProto& model) {
    add(model.graph());
    add_all(model.functions());
  }

  void add(const onnx::TensorProto& tensor) {
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
      external_tensors.push_back(&tensor);
    }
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

bool read_model(std::string_view bytes, onnx::ModelProto& model) {
  return std::ssize(bytes) <= OnnxFile::kMostBytes &&
         model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) &&
         !model.graph().output().empty() && !model.opset_import().empty();
}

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
  const auto add = [&file](const onnx::ValueInfoProto& value, std::vector<TensorSpec>& specs) {
    specs.push_back(spec_of(value, file.path));
    if (!value.type().tensor_type().has_shape()) {
      file.unranked.insert(value.name());
    }
  };
  for (const auto& input : graph.input()) {
    if (!initialised.contains(input.name())) {
      add(input, file.inputs);
    }
  }
  for (const auto& output : graph.output()) {
    add(output, file.outputs);
  }
}

/// All but the paths and the hash.
void describe(const onnx::ModelProto& model, const Survey& survey, OnnxFile& file) {
  read_signature(model.graph(), file);
  for (const auto& entry : model.metadata_props()) {
    file.metadata[entry.key()] = entry.value();
  }
  file.operators = survey.operators;
}

std::string bytes_of(const onnx::ModelProto& model, const std::filesystem::path& path) {
  if (std::cmp_greater(model.ByteSizeLong(), OnnxFile::kMostBytes)) {
    throw Error("model.too_large",
                fmt::format("{} has {} bytes with its weights, and the limit is {}", quoted(path),
                            model.ByteSizeLong(), OnnxFile::kMostBytes),
                "use the ONNX file as it is, or export it in FP16")
        .with_values(std::to_string(model.ByteSizeLong()),
                     fmt::format("at most {}", OnnxFile::kMostBytes));
  }
  return model.SerializeAsString();
}

/// Moves weights from other files into their tensors.
class WeightEmbedder {
 public:
  explicit WeightEmbedder(std::filesystem::path model) : model_(std::move(model)) {}

  void embed(onnx::TensorProto& tensor) {
    std::map<std::string, std::string> place;
    for (const auto& entry : tensor.external_data()) {
      place[entry.key()] = entry.value();
    }
    const std::string& location = place["location"];
    if (!files_.contains(location)) {
      files_[location] = read_file(external_data_path(model_, location));
    }
    const std::string& bytes = files_[location];
    const auto number = [&](const std::string& text, std::size_t usual, std::size_t most) {
      std::size_t value = usual;
      const char* const end = text.data() + text.size();
      const auto [stop, failure] = std::from_chars(text.data(), end, value);
      if (!text.empty() && (failure != std::errc() || stop != end || value > most)) {
        throw Error("model.invalid",
                    fmt::format("tensor '{}' of {} lies outside '{}'", tensor.name(),
                                quoted(model_), location),
                    "export or download it again");
      }
      return value;
    };
    const std::size_t offset = number(place["offset"], 0, bytes.size());
    const std::size_t rest = bytes.size() - offset;
    tensor.set_raw_data(bytes.substr(offset, number(place["length"], rest, rest)));
    tensor.clear_external_data();
    tensor.clear_data_location();
  }

 private:
  std::filesystem::path model_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::shared_ptr<const OnnxFile> OnnxFile::load(const std::filesystem::path& path) {
  return parse(read_file(path, kMostNetworkBytes), path, Origin::File);
}

std::shared_ptr<const OnnxFile> OnnxFile::parse(std::string_view bytes,
                                                const std::filesystem::path& path, Origin origin) {
  auto model = std::make_shared<onnx::ModelProto>();
  if (!read_model(bytes, *model)) {
    throw Error("model.invalid",
                fmt::format("{}{} is not an ONNX model, or is cut short",
                            origin == Origin::Package ? "the network in " : "", quoted(path)),
                "export or download it again");
  }

  auto file = std::make_shared<OnnxFile>();
  file->path = path;
  file->origin = origin;
  Survey survey;
  survey.add(*model);
  describe(*model, survey, *file);
  if (origin == Origin::Package &&
      !(survey.external_files.empty() && survey.external_tensors.empty())) {
    throw Error("model.external_data",
                fmt::format("the network in {} keeps weights in other files", quoted(path)),
                "make the package with zerohop pack, which moves them into the network");
  }
  file->hash = digest(bytes);
  for (const std::string& location : survey.external_files) {
    file->weight_files.push_back(external_data_path(path, location));
    file->hash = digest(file->hash + digest(read_file(file->weight_files.back())));
  }
  file->model_ = std::move(model);
  return file;
}

std::set<std::string> OnnxFile::weight_locations(std::string_view bytes) {
  Survey survey;
  if (onnx::ModelProto model; read_model(bytes, model)) {
    survey.add(model);
  }
  return survey.external_files;
}

std::string OnnxFile::self_contained() const {
  return weight_files.empty() ? model_->SerializeAsString() : bytes_of(whole_model(), path);
}

onnx::ModelProto OnnxFile::whole_model() const {
  onnx::ModelProto whole = *model_;
  Survey survey;
  survey.add(whole);
  WeightEmbedder embedder(path);
  for (const onnx::TensorProto* tensor : survey.external_tensors) {
    // The survey only reads, but these are parts of our own copy.
    embedder.embed(const_cast<onnx::TensorProto&>(*tensor));
  }
  return whole;
}

std::shared_ptr<const OnnxFile> OnnxFile::rewritten(onnx::ModelProto model) const {
  auto file = std::make_shared<OnnxFile>();
  file->path = path;
  file->origin = Origin::Rewritten;
  file->weight_files = weight_files;
  file->hash = digest(bytes_of(model, path));
  Survey survey;
  survey.add(model);
  describe(model, survey, *file);
  file->model_ = std::make_shared<onnx::ModelProto>(std::move(model));
  return file;
}

}  // namespace zerohop
