#include "model/recipe.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/files.hpp"
#include "core/options.hpp"
#include "model/labels.hpp"

namespace zerohop {
namespace {

constexpr int kMostObjects = 10000;
constexpr int kSmallestTile = 32;
constexpr int kLargestTile = 16384;
constexpr float kMostOverlap = 0.75F;
constexpr Size kUsualInput{640, 640};

/// Ultralytics records the size that a model was exported at, as `[height, width]`.
Size recorded_size(const OnnxFile& file) {
  const auto entry = file.metadata.find("imgsz");
  const auto sides =
      entry == file.metadata.end() ? std::nullopt : parse_pair(entry->second, kLongestInputSide);
  return sides ? Size{sides->second, sides->first} : kUsualInput;
}

Size input_size(const OnnxFile& file, const std::optional<Size>& asked, Size usual) {
  const Shape& shape = file.inputs[0].shape;
  const Size wanted = asked.value_or(usual);
  const auto side = [](std::int64_t fixed, int chosen) {
    return fixed == Shape::kDynamic ? chosen : static_cast<int>(fixed);
  };
  const Size size{side(shape[3], wanted.width), side(shape[2], wanted.height)};
  if (asked && size != wanted) {
    throw fixed_size(file, size, wanted,
                     exported_size(file) ? "it is no convolutional detector that zerohop knows"
                                         : "only one of its sides is dynamic");
  }
  return size;
}

void rename_classes(Layout& layout, const Labels& labels, const OnnxFile& file) {
  const auto* const regions = std::get_if<RegionLayout>(&layout.head);
  const bool may_differ = regions != nullptr && regions->has_any_classes;
  if (may_differ ? labels.size() > layout.labels.size() : labels.size() != layout.labels.size()) {
    throw Error("model.labels",
                fmt::format("{} labels are given, but {} has {} classes", labels.size(),
                            quoted(file.path), layout.labels.size()),
                "give one name for each class, in order")
        .with_values(std::to_string(labels.size()), std::to_string(layout.labels.size()));
  }
  layout.labels = labels;
}

std::vector<int> wanted_class_ids(const Layout& layout, const std::vector<std::string>& names) {
  std::vector<int> ids = layout.class_ids;
  if (ids.empty()) {
    ids.resize(layout.labels.size());
    std::iota(ids.begin(), ids.end(), 0);
  }
  std::vector<bool> wanted(layout.labels.size(), names.empty());
  for (const int id : find_classes(layout.labels, names)) {
    wanted[id] = true;
  }
  std::ranges::replace_if(ids, [&](int id) { return id >= 0 && !wanted[id]; }, -1);
  return ids;
}

}  // namespace

void validate(const ModelOptions& options) {
  require_within("the confidence", options.confidence, 0.0F, 1.0F);
  require_within("the IoU threshold", options.iou, 0.0F, 1.0F);
  require_within("the most objects a frame", options.max_objects, 1, kMostObjects);
  require_within("a tile's side", options.tile.value_or(kSmallestTile), kSmallestTile,
                 kLargestTile);
  require_within("the tiles' overlap", options.tile_overlap, 0.0F, kMostOverlap);
  if (options.size) {
    require_within("the input's width", options.size->width, 1, kLongestInputSide);
    require_within("the input's height", options.size->height, 1, kLongestInputSide);
  }
}

Recipe Recipe::of(const ModelFile& model, const ModelOptions& options) {
  Recipe recipe{
      .file = model.network, .options = options, .from_manifest = model.manifest.has_value()};
  const OnnxFile& file = *recipe.file;
  if (!takes_one_image(file)) {
    throw unknown_layout(file, file.outputs);
  }
  recipe.input =
      input_size(file, options.size, model.manifest ? model.manifest->input : recorded_size(file));
  recipe.layout =
      model.manifest ? model.manifest->layout : recognise({file, recipe.input, file.outputs});
  recipe.input = input_size(file, options.size, recipe.layout.usual_size.value_or(recipe.input));
  recipe.layout.normalisation.apply_to(recipe.layout.format);
  if (!options.labels.empty()) {
    rename_classes(recipe.layout, options.labels, file);
  }

  require_multiples(recipe.input, recipe.layout.size_multiple);
  if (options.tile) {
    recipe.require_task({Task::Detect}, "tiling");
  }
  recipe.class_ids = wanted_class_ids(recipe.layout, options.classes);
  return recipe;
}

void Recipe::require_task(std::initializer_list<Task> tasks, std::string_view feature) const {
  if (std::ranges::count(tasks, layout.task()) == 0) {
    std::vector<std::string_view> words;
    for (const Task task : tasks) {
      words.push_back(to_string(task));
    }
    const std::string wanted = fmt::format("{}", fmt::join(words, " or "));
    throw Error("misconfig.option",
                fmt::format("{} does not suit {}, whose task is {}", feature, quoted(file->path),
                            to_string(layout.task())),
                "use a model whose task is " + wanted)
        .with_values(std::string(to_string(layout.task())), wanted);
  }
}

}  // namespace zerohop
