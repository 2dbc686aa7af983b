#include "model/manifest.hpp"

#include <array>
#include <limits>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "core/json_field.hpp"

// Users keep packages for years, so no name or meaning here may ever change.

namespace zerohop {
namespace {

constexpr int kFormatVersion = 1;

enum class Task { Detect };

constexpr Words<Task, 1> kTasks{{{"detect", Task::Detect}}};
constexpr Words<Fit, 3> kFits{
    {{"letterbox", Fit::Centred}, {"corner", Fit::Corner}, {"stretch", Fit::Stretch}}};
constexpr Words<Filter, 2> kFilters{
    {{"bilinear", Filter::Bilinear}, {"antialiased", Filter::Antialiased}}};
constexpr Words<bool, 2> kBlueFirst{{{"rgb", false}, {"bgr", true}}};
constexpr Words<ScoreRule, 4> kScoreRules{{{"probabilities", ScoreRule::Probabilities},
                                           {"objectness", ScoreRule::Objectness},
                                           {"softmax", ScoreRule::Softmax},
                                           {"labelled", ScoreRule::Labelled}}};
constexpr Words<BoxRule, 4> kBoxRules{{{"pixels", BoxRule::Pixels},
                                       {"fractions", BoxRule::Fractions},
                                       {"grid_cells", BoxRule::GridCells},
                                       {"corners", BoxRule::Corners}}};

Pixel read_channels(const JsonField& field, double least, double most) {
  const std::vector<JsonField> items = field.items();
  field.require(items.size() == 3, "three numbers, one for each channel");
  return {items[0].number(least, most), items[1].number(least, most), items[2].number(least, most)};
}

void read_input(const JsonField& input, Manifest& manifest) {
  constexpr double kLargest = 1e6;
  input.allow_keys({"width", "height", "size_multiple", "fit", "filter", "padding", "channels",
                    "divisor", "mean", "std"});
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
  layout.normalisation = {.divisor = input["divisor"].number(1 / kLargest, kLargest),
                          .mean = read_channels(input["mean"], -kLargest, kLargest),
                          .deviation = read_channels(input["std"], 1 / kLargest, kLargest)};
}

OutputColumns read_columns(const JsonField& field) {
  field.allow_keys({"output", "candidate_axis", "first_column", "rule"});
  return {.output = field["output"].text(),
          .candidate_axis = field["candidate_axis"].integer(1, 2),
          .first = field["first_column"].integer(0, kLongestOutputAxis)};
}

void read_head(const JsonField& head, Layout& layout) {
  head.allow_keys({"boxes", "scores", "nms"});
  layout.boxes = read_columns(head["boxes"]);
  layout.box_rule = head["boxes"]["rule"].word(kBoxRules);
  layout.scores = read_columns(head["scores"]);
  layout.score_rule = head["scores"]["rule"].word(kScoreRules);
  layout.needs_nms = head["nms"].flag();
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

Json columns_json(const OutputColumns& columns, std::string_view rule) {
  return {{"output", columns.output},
          {"candidate_axis", columns.candidate_axis},
          {"first_column", columns.first},
          {"rule", rule}};
}

Json labels_json(const Layout& layout) {
  Json labels = Json::array();
  for (const int id : layout.class_ids) {
    labels.push_back(id < 0 ? Json() : Json(layout.labels[id]));
  }
  return layout.class_ids.empty() ? Json(layout.labels) : labels;
}

}  // namespace

Manifest Manifest::parse(std::string_view text, const std::filesystem::path& package) {
  const JsonSource source{"model.manifest", "the manifest of " + quoted(package),
                          "docs/packages.md"};
  const Json json = source.parse(text);
  const JsonField root(json, source);
  const auto version = [&] { return root["version"].integer(1, std::numeric_limits<int>::max()); };
  // This comes first, since a later version has keys that are unknown here.
  if (root.has("version") && version() > kFormatVersion) {
    throw Error("model.version",
                fmt::format("{} has format version {}, and this zerohop reads up to version {}",
                            quoted(package), version(), kFormatVersion),
                "update zerohop");
  }
  root.allow_keys({"version", "task", "family", "input", "head", "labels"});
  version();
  root["task"].word(kTasks);

  Manifest manifest;
  manifest.layout.family = root.has("family") ? root["family"].text() : "custom";
  read_input(root["input"], manifest);
  read_head(root["head"], manifest.layout);
  read_labels(root["labels"], manifest.layout);
  return manifest;
}

std::string Manifest::to_json() const {
  const Json json{
      {"version", kFormatVersion},
      {"task", word_for(Task::Detect, kTasks)},
      {"family", layout.family},
      {"input",
       {{"width", input.width},
        {"height", input.height},
        {"size_multiple", layout.size_multiple},
        {"fit", word_for(layout.format.fit, kFits)},
        {"filter", word_for(layout.format.filter, kFilters)},
        {"padding", layout.format.padding},
        {"channels", word_for(layout.format.bgr, kBlueFirst)},
        {"divisor", shortest_json(layout.normalisation.divisor)},
        {"mean", channels_json(layout.normalisation.mean)},
        {"std", channels_json(layout.normalisation.deviation)}}},
      {"head",
       {{"boxes", columns_json(layout.boxes, word_for(layout.box_rule, kBoxRules))},
        {"scores", columns_json(layout.scores, word_for(layout.score_rule, kScoreRules))},
        {"nms", layout.needs_nms}}},
      {"labels", labels_json(layout)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace zerohop
