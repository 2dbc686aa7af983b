#include "zerohop/model.hpp"

#include "nodes/detect.hpp"

namespace zerohop {

struct Model::Loaded {
  std::filesystem::path name;
  std::shared_ptr<const OnnxFile> file;
  /// Null when the network is of no known family.
  std::shared_ptr<const Detector> recognised;

  Loaded(const std::filesystem::path& path, const ModelOptions& options) {
    validate(options);
    const ModelFile model = ModelFile::load(path, options);
    name = model.name;
    file = model.network;
    try {
      recognised = std::make_shared<Detector>(Detector::of(model, options));
    } catch (const Error& error) {
      if (error.code() != "model.unknown_layout") {
        throw;
      }
    }
  }

  const std::shared_ptr<const Detector>& detector() const {
    if (!recognised) {
      throw unknown_layout(*file, file->outputs);
    }
    return recognised;
  }

  Manifest manifest() const { return {detector()->input, detector()->layout}; }
};

Model::Model(const std::filesystem::path& path, const ModelOptions& options)
    : loaded_(std::make_shared<Loaded>(path, options)) {}

const std::filesystem::path& Model::name() const {
  return loaded_->name;
}

std::string_view Model::family() const {
  return loaded_->detector()->layout.family;
}

Size Model::input_size() const {
  return loaded_->detector()->input;
}

const Labels& Model::labels() const {
  return loaded_->detector()->layout.labels;
}

const std::vector<TensorSpec>& Model::input_specs() const {
  return loaded_->file->inputs;
}

const std::vector<TensorSpec>& Model::output_specs() const {
  return loaded_->file->outputs;
}

const std::map<std::string, std::string>& Model::metadata() const {
  return loaded_->file->metadata;
}

std::string Model::manifest() const {
  return loaded_->manifest().to_json();
}

void Model::save(const std::filesystem::path& path) const {
  save_package(*loaded_->file, loaded_->manifest(), path);
}

Graph Model::graph() const {
  return Graph().add(nodes::Detect{loaded_->detector()});
}

}  // namespace zerohop
