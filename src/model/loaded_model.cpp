#include "model/loaded_model.hpp"

#include <tuple>
#include <utility>

#include "core/files.hpp"

namespace zerohop {
namespace {

/// `options` may differ from the model's own only in what does not change how it is recognised.
LoadedModel with_options(LoadedModel model, const ModelOptions& options) {
  validate(options);
  Detector detector = model.detector();
  detector.options = model.options = options;
  model.recognised = std::move(detector);
  return model;
}

}  // namespace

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
      .precision = options.precision,
      // A transformer's boxes, which are fractions, pass through every layer of its decoder.
      .stands_bf16 = recognised && recognised->layout.box_rule != BoxRule::Fractions};
}

LoadedModel LoadedModel::with_confidence(float confidence) const {
  ModelOptions changed = options;
  changed.confidence = confidence;
  return with_options(*this, changed);
}

LoadedModel LoadedModel::as_reference() const {
  ModelOptions plain = options;
  plain.backend = Backend::OnnxRuntime;
  plain.precision = Precision::Auto;
  return with_options(*this, plain);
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
