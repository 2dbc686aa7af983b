#include "zerohop/model.hpp"

#include "nodes/detect.hpp"

namespace zerohop {

Model::Model(const std::filesystem::path& path, const ModelOptions& options)
    : detector_(std::make_shared<Detector>(Detector::load(path, options))) {}

std::string_view Model::family() const {
  return detector_->layout.family;
}

Size Model::input_size() const {
  return detector_->input;
}

const Labels& Model::labels() const {
  return detector_->layout.labels;
}

const std::vector<TensorSpec>& Model::input_specs() const {
  return detector_->file->inputs;
}

const std::vector<TensorSpec>& Model::output_specs() const {
  return detector_->file->outputs;
}

Graph Model::graph() const {
  return Graph().add(nodes::Detect{detector_});
}

}  // namespace zerohop
