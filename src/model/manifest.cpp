#include "model/manifest.hpp"

#include <array>
#include <limits>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "model/manifest_head.hpp"

// Users keep packages for years, so no name or meaning here may ever change.

namespace zerohop {
namespace {

constexpr int kFormatVersion = 1;
constexpr double kLargest = 1e6;

constexpr Words<Task, 5> kTasks{{{"detect", Task::Detect},
                                 {"classify", Task::Classify},
                                 {"embed", Task::Embed},
                                 {"semantic", Task::Semantic},
                                 {"keypoints", Task::Keypoints}}};
constexpr Words<Fit, 5> kFits{{{"letterbox", Fit::Centred},
                               {"corner", Fit::Corner},
                               {"stretch", Fit::Stretch},
                               {"crop", Fit::Crop},
                               {"even_crop", Fit::EvenCrop}}};
constexpr Words<Filter, 3> kFilters{{{"bilinear", Filter::Bilinear},
                                     {"antialiased", Filter::Antialiased},
                                     {"bicubic", Filter::Bicubic}}};
constexpr Words<bool, 2> kBlueFirst{{{"rgb", false}, {"bgr", true}}};

bool has_labels(Task task) {
  return task != Task::Embed && task != Task::Keypoints;
}

Pixel read_channels(const JsonField& field, double least, double most) {
  const std::vector<JsonField> items = field.items();
  field.require(items.size() == 3, "three numbers, one for each channel");
  return {items[0].number(least, most), items[1].number(least, most), items[2].number(least, most)};
}

void read_input(const JsonField& input, Manifest& manifest) {
  input.allow_keys({"width", "height", "size_multiple", "fit", "shown", "filter", "padding",
                    "channels", "divisor", "mean", "std"});
  Layout& layout = manifest.layout;
  if (input.has("size_multiple")) {
    layout.size_multiple = input["size_multiple"].integer(1, kLongestInputSide);
  }
  const auto side = [&](const JsonField& field) {
    const int pixels = field.integer(1, kLongestInputSide);
    field.require(pixels % layout.size_multiple == 0,
                  fmt::format("a multiple of {}, as 'size_multiple' asks", layout.size_multiple));
    return pixels;
  };
  manifest.input = {side(input["width"]), side(input["height"])};
  layout.format = {.fit = input["fit"].word(kFits),
                   .filter = input["filter"].word(kFilters),
                   .padding = input["padding"].integer(0, 255),
                   .bgr = input["channels"].word(kBlueFirst)};
  if (input.has("shown")) {
    layout.format.shown = input["shown"].number(kLeastShown, 1);
    input["shown"].require(layout.format.fit != Fit::Centred && layout.format.fit != Fit::Corner,
                           "left out where the fit pads");
  }
  layout.normalisation.divisor = input["divisor"].number(1 / kLargest, kLargest);
  read_statistics(input["mean"], input["std"], layout.normalisation);
}

void read_labels(const JsonField& labels, Layout& layout) {
  for (const JsonField& label : labels.items()) {
    layout.class_ids.push_back(label.is_null() ? -1 : static_cast<int>(layout.labels.size()));
    if (!label.is_null()) {
      layout.labels.push_back(label.text());
    }
  }
  labels.require(!layout.labels.empty(), "a list with at least one name");
}

Json channels_json(const Pixel& values) {
  return {shortest_json(values[0]), shortest_json(values[1]), shortest_json(values[2])};
}

Json input_json(const Manifest& manifest) {
  const Layout& layout = manifest.layout;
  Json input{{"width", manifest.input.width},
             {"height", manifest.input.height},
             {"size_multiple", layout.size_multiple},
             {"fit", word_for(layout.format.fit, kFits)},
             {"shown", shortest_json(layout.format.shown)},
             {"filter", word_for(layout.format.filter, kFilters)},
             {"padding", layout.format.padding},
             {"channels", word_for(layout.format.bgr, kBlueFirst)},
             {"divisor", shortest_json(layout.normalisation.divisor)},
             {"mean", channels_json(layout.normalisation.mean)},
             {"std", channels_json(layout.normalisation.deviation)}};
  if (layout.format.shown == 1) {
    input.erase("shown");
  }
  return input;
}

Json labels_json(const Layout& layout) {
  Json labels = Json::array();
  for (const int id : layout.class_ids) {
    labels.push_back(id < 0 ? Json() : Json(layout.labels[id]));
  }
  return layout.class_ids.empty() ? Json(layout.labels) : labels;
}

}  // namespace

std::string_view to_string(Task task) {
  return word_for(task, kTasks);
}

void read_statistics(const JsonField& mean, const JsonField& deviation, Normalisation& into) {
  into.mean = read_channels(mean, -kLargest, kLargest);
  into.deviation = read_channels(deviation, 1 / kLargest, kLargest);
}

Manifest parse_manifest(std::string_view text, const std::filesystem::path& model) {
  const JsonSource source{"model.manifest", "the manifest of " + quoted(model), "docs/packages.md"};
  const Json json = source.parse(text);
  const JsonField root(json, source);
  const auto version = [&] { return root["version"].integer(1, std::numeric_limits<int>::max()); };
  // This comes first, since a later version has keys that are unknown here.
  if (root.has("version") && version() > kFormatVersion) {
    throw Error("model.version",
                fmt::format("{} has format version {}, and this zerohop reads up to version {}",
                            quoted(model), version(), kFormatVersion),
                "update zerohop");
  }
  root.allow_keys({"version", "task", "family", "input", "head", "labels"});
  version();
  const Task task = root["task"].word(kTasks);

  Manifest manifest;
  manifest.layout.family = root.has("family") ? root["family"].text() : "custom";
  read_input(root["input"], manifest);
  read_head(root["head"], task, manifest.layout);
  if (has_labels(task)) {
    read_labels(root["labels"], manifest.layout);
  } else if (root.has("labels")) {
    root["labels"].require(false, "left out for this task");
  }
  return manifest;
}

std::string to_json(const Manifest& manifest) {
  const Layout& layout = manifest.layout;
  Json json{{"version", kFormatVersion},
            {"task", to_string(layout.task())},
            {"family", layout.family},
            {"input", input_json(manifest)},
            {"head", head_json(layout)}};
  if (has_labels(layout.task())) {
    json["labels"] = labels_json(layout);
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace zerohop
