#include "model/loaded_model.hpp"

#include <tuple>
#include <utility>

#include "core/files.hpp"

namespace zerohop {
namespace {

/// `options` may differ from the model's own only in what does not change how it is recognised.
LoadedModel with_options(LoadedModel model, const ModelOptions& options) {
  validate(options);
  Recipe recipe = model.recipe();
  recipe.options = model.options = options;
  model.recognised = std::move(recipe);
  return model;
}

/// A transformer's boxes, which are fractions, pass through every layer of its decoder. A network
/// that takes raw levels, as YOLOX does, misplaced 5% of its objects. Other tasks than detection
/// have not been measured.
bool stands_bf16(const Layout& layout) {
  return layout.objects() != nullptr && layout.objects()->box_rule != BoxRule::Fractions &&
         layout.normalisation.divisor != 1;
}

ModelFile checked_and_loaded(const std::filesystem::path& path, const ModelOptions& options) {
  validate(options);
  return ModelFile::load(path, options);
}

}  // namespace

LoadedModel::LoadedModel(const std::filesystem::path& path, const ModelOptions& given)
    : LoadedModel(checked_and_loaded(path, given), given) {}

LoadedModel::LoadedModel(const ModelFile& model, ModelOptions given)
    : name(model.name), options(std::move(given)), file(model.network) {
  try {
    recognised = Recipe::of(model, options);
  } catch (const Error& error) {
    if (error.code() != "model.unknown_layout") {
      throw;
    }
  }
}

const Recipe& LoadedModel::recipe() const {
  if (!recognised) {
    throw unknown_layout(*file, file->outputs);
  }
  return *recognised;
}

TensorSpec LoadedModel::image_input() const {
  const Size size = recipe().input;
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
      .stands_bf16 = recognised && stands_bf16(recognised->layout)};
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
                    set.cache_folder, set.labels, set.tile, set.tile_overlap);
  };
  return identity(*this) == identity(other);
}

}  // namespace zerohop
