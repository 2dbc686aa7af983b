#include "model/families/training_config.hpp"

#include <system_error>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "model/config_files.hpp"
#include "model/manifest.hpp"

namespace zerohop {
namespace {

namespace fs = std::filesystem;
using Preprocessing = TrainingConfig::Preprocessing;

constexpr int kMostParts = 1 << 20;

bool is_set(const JsonField& object, std::string_view key) {
  return object.has(key) && !object[key].is_null();
}

bool flag_or(const JsonField& object, std::string_view key, bool fallback) {
  return is_set(object, key) ? object[key].flag() : fallback;
}

int side_in(const JsonField& field) {
  return field.integer(1, kLongestInputSide);
}

/// A number, an object with both sides, or one with the shorter side alone.
struct Sides {
  Size size;
  bool names_both = false;

  static Sides in(const JsonField& field) {
    if (field.has("height")) {
      return {{side_in(field["width"]), side_in(field["height"])}, true};
    }
    const int side = side_in(field.has("shortest_edge") ? field["shortest_edge"] : field);
    return {{side, side}, false};
  }
};

void read_geometry(const JsonField& root, Preprocessing& result) {
  // ConvNeXT's processor, which ResNets use too, crops only beneath this size.
  constexpr int kLeastUncropped = 384;
  if (!is_set(root, "size") || is_set(root, "max_size") || root["size"].has("longest_edge") ||
      root["size"].has("max_height")) {
    return;
  }
  const Sides resized = Sides::in(root["size"]);
  result.size = resized.size;
  if (is_set(root, "crop_pct") && resized.size.width < kLeastUncropped) {
    result.format.fit = Fit::Crop;
    result.format.shown = root["crop_pct"].number(kLeastShown, 1);
  } else if (flag_or(root, "do_center_crop", false) && is_set(root, "crop_size")) {
    const Size crop = Sides::in(root["crop_size"]).size;
    const float shown = static_cast<float>(crop.width) / static_cast<float>(resized.size.width);
    root["crop_size"].require(shown >= kLeastShown && shown <= 1, "a part of 'size'");
    result.size = crop;
    result.format.fit = resized.names_both ? Fit::Stretch : Fit::Crop;
    result.format.shown = shown;
  }
}

Preprocessing read_transformers(const JsonField& root) {
  // Pillow's numbers.
  constexpr int kBilinear = 2;
  constexpr int kBicubic = 3;
  const int filter =
      is_set(root, "resample") ? root["resample"].integer(kBilinear, kBicubic) : kBilinear;
  Preprocessing result{
      .format = {.fit = Fit::Stretch,
                 .filter = filter == kBicubic ? Filter::Bicubic : Filter::Antialiased,
                 .bgr = flag_or(root, "do_flip_channel_order", false)}};
  read_geometry(root, result);
  if (flag_or(root, "do_rescale", true)) {
    result.normalisation.divisor =
        is_set(root, "rescale_factor")
            ? static_cast<float>(1 / root["rescale_factor"].number<double>(1e-6, 1e6))
            : 255;
  }
  if (flag_or(root, "do_normalize", true) && is_set(root, "image_mean")) {
    read_statistics(root["image_mean"], root["image_std"], result.normalisation);
  }
  return result;
}

Preprocessing read_timm(const JsonField& settings) {
  constexpr Words<Filter, 2> kFilters{
      {{"bilinear", Filter::Antialiased}, {"bicubic", Filter::Bicubic}}};
  constexpr Words<Fit, 2> kFits{{{"center", Fit::EvenCrop}, {"squash", Fit::Stretch}}};
  const std::vector<JsonField> axes = settings["input_size"].items();
  settings["input_size"].require(axes.size() == 3, "the channels, the height and the width");
  Preprocessing result{
      .format = {.fit = is_set(settings, "crop_mode") ? settings["crop_mode"].word(kFits)
                                                      : Fit::EvenCrop,
                 .filter = settings["interpolation"].word(kFilters),
                 .shown = settings["crop_pct"].number(kLeastShown, 1)},
      .normalisation = {.divisor = 255},
      .size = Size{side_in(axes[2]), side_in(axes[1])}};
  read_statistics(settings["mean"], settings["std"], result.normalisation);
  return result;
}

Labels read_labels(const JsonField& root) {
  Labels labels;
  if (is_set(root, "id2label")) {
    const JsonField names = root["id2label"];
    while (names.has(std::to_string(labels.size()))) {
      labels.push_back(names[std::to_string(labels.size())].text());
    }
  } else if (is_set(root, "label_names")) {
    for (const JsonField& name : root["label_names"].items()) {
      labels.push_back(name.text());
    }
  }
  return labels;
}

}  // namespace

TrainingConfig::TrainingConfig(const Evidence& evidence) : evidence_(evidence) {
  const auto read = [&](const char* name, const auto& take) {
    for (const fs::path& folder : evidence.file.is_in_memory()
                                      ? std::vector<fs::path>()
                                      : config_folders(evidence.file.path)) {
      if (std::error_code ignored; fs::is_regular_file(folder / name, ignored)) {
        const fs::path& path = sources_.emplace_back(folder / name);
        const JsonSource source{"model.config", quoted(path), "docs/models.md", kMostParts};
        const Json json = source.parse(read_file(path, kMostSettingsBytes));
        take(JsonField(json, source));
        return;
      }
    }
  };
  read(kConfigName, [&](const JsonField& root) {
    model_type_ = is_set(root, "model_type") ? root["model_type"].text() : "";
    labels_ = read_labels(root);
    if (is_set(root, "pretrained_cfg")) {
      preprocessing_ = read_timm(root["pretrained_cfg"]);
    }
  });
  read(kPreprocessorName, [&](const JsonField& root) { preprocessing_ = read_transformers(root); });
}

std::int64_t TrainingConfig::extent_or_labels(std::int64_t extent, int more) const {
  return extent == Shape::kDynamic && has_labels() ? std::ssize(labels(extent)) + more : extent;
}

Labels TrainingConfig::labels(std::int64_t classes) const {
  if (labels_.empty() || !evidence_.metadata("names").empty()) {
    return evidence_.labels(classes);
  }
  if (classes != Shape::kDynamic && std::ssize(labels_) != classes) {
    throw Error("model.labels",
                fmt::format("{} names {} classes, but {} has {}", quoted(sources_.front()),
                            labels_.size(), quoted(evidence_.file.path), classes),
                "keep each model in a folder with its own configuration")
        .with_values(std::to_string(labels_.size()), std::to_string(classes));
  }
  return labels_;
}

bool TrainingConfig::apply_to(Layout& layout) const {
  layout.sources = sources_;
  if (preprocessing_) {
    layout.format = preprocessing_->format;
    layout.normalisation = preprocessing_->normalisation;
    layout.usual_size = preprocessing_->size;
  }
  return preprocessing_.has_value();
}

}  // namespace zerohop
