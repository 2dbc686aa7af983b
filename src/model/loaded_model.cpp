#include "model/loaded_model.hpp"

#include <tuple>
#include <utility>

#include "core/files.hpp"

namespace zerohop {

LoadedModel::LoadedModel(const std::filesystem::path& path, ModelOptions given)
    : options(std::move(given)) {
  validate(options);
  const ModelFile model = ModelFile::load(path, options);
  name = model.name;
  file = model.network;
  try {
    recognised = Detector::of(model, options);
  } catch (const Error& error) {
    if (error.code() != "model.unknown_layout") {
      throw;
    }
  }
}

const Detector& LoadedModel::detector() const {
  if (!recognised) {
    throw unknown_layout(*file, file->outputs);
  }
  return *recognised;
}

TensorSpec LoadedModel::image_input() const {
  const Size size = detector().input;
  return {file->inputs[0].name, file->inputs[0].type, {1, 3, size.height, size.width}};
}

NetworkRequest LoadedModel::request(int batch, std::vector<Shape> shapes) const {
  return {
      .file = file,
      .backend = options.backend,
      .batch = batch,
      .input_shapes = std::move(shapes),
      .cache_folder = options.cache_folder.empty() ? default_cache_folder() : options.cache_folder,
      .precision = options.precision};
}

bool LoadedModel::is_same_as(const LoadedModel& other) const {
  const auto identity = [](const LoadedModel& model) {
    const ModelOptions& set = model.options;
    return std::tie(model.name, model.file->hash, set.backend, set.precision, set.size,
                    set.confidence, set.iou, set.max_objects, set.agnostic_nms, set.classes,
                    set.cache_folder, set.labels);
  };
  return identity(*this) == identity(other);
}

}  // namespace zerohop
