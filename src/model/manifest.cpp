#include "model/manifest.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "core/nearest_name.hpp"

// Users keep packages for years, so no name or meaning here may ever change.

namespace zerohop {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

enum class Task { Detect };

template <class Value, std::size_t Count>
using Words = std::array<std::pair<std::string_view, Value>, Count>;

constexpr Words<Task, 1> kTasks{{{"detect", Task::Detect}}};
constexpr Words<Fit, 3> kFits{
    {{"letterbox", Fit::Centred}, {"corner", Fit::Corner}, {"stretch", Fit::Stretch}}};
constexpr Words<Filter, 2> kFilters{
    {{"bilinear", Filter::Bilinear}, {"antialiased", Filter::Antialiased}}};
constexpr Words<bool, 2> kBlueFirst{{{"rgb", false}, {"bgr", true}}};
constexpr Words<ScoreRule, 3> kScoreRules{{{"probabilities", ScoreRule::Probabilities},
                                           {"objectness", ScoreRule::Objectness},
                                           {"softmax", ScoreRule::Softmax}}};
constexpr Words<BoxRule, 3> kBoxRules{{{"pixels", BoxRule::Pixels},
                                       {"fractions", BoxRule::Fractions},
                                       {"grid_cells", BoxRule::GridCells}}};

Error bad_manifest(const std::filesystem::path& package, const std::string& fault,
                   const std::string& remedy) {
  return {"model.manifest", fmt::format("the manifest of {} {}", quoted(package), fault), remedy};
}

std::string suggestion(std::string_view written, std::span<const std::string_view> names) {
  return fmt::format("the nearest is '{}', of {}", nearest_name(written, names),
                     fmt::join(names, ", "));
}

/// A value in a manifest, which knows its place so that errors can name it.
class Field {
 public:
  Field(const Json& value, const std::filesystem::path& package, std::string place = "")
      : value_(&value), package_(&package), place_(std::move(place)) {}

  bool is_null() const { return value_->is_null(); }
  bool has(const char* key) const { return value_->contains(key); }

  Field operator[](const char* key) const {
    require(value_->is_object(), "an object");
    if (!has(key)) {
      throw bad_manifest(*package_, fmt::format("lacks '{}'", place_of(key)),
                         "add it, as docs/packages.md describes");
    }
    return {value_->at(key), *package_, place_of(key)};
  }

  void allow_keys(std::initializer_list<std::string_view> keys) const {
    require(value_->is_object(), "an object");
    for (const auto& item : value_->items()) {
      if (std::ranges::count(keys, item.key()) == 0) {
        throw bad_manifest(*package_, fmt::format("has the unknown key '{}'", place_of(item.key())),
                           suggestion(item.key(), keys));
      }
    }
  }

  std::vector<Field> items() const {
    require(value_->is_array(), "a list");
    std::vector<Field> fields;
    for (const Json& item : *value_) {
      fields.emplace_back(item, *package_, fmt::format("{}[{}]", place_, fields.size()));
    }
    return fields;
  }

  std::string text() const {
    require(value_->is_string(), "text in quotes");
    return value_->get<std::string>();
  }

  bool flag() const {
    require(value_->is_boolean(), "true or false");
    return value_->get<bool>();
  }

  int integer(int least, int most) const {
    require(is_within(least, most) && value_->get<double>() == value_->get<int>(),
            fmt::format("a whole number from {} to {}", least, most));
    return value_->get<int>();
  }

  float number(double least, double most) const {
    require(is_within(least, most), fmt::format("a number from {} to {}", least, most));
    return value_->get<float>();
  }

  template <class Value, std::size_t Count>
  Value word(const Words<Value, Count>& words) const {
    const std::string written = text();
    std::vector<std::string_view> names;
    for (const auto& [name, value] : words) {
      if (name == written) {
        return value;
      }
      names.push_back(name);
    }
    throw bad_value(suggestion(written, names));
  }

  void require(bool holds, const std::string& expected) const {
    if (!holds) {
      throw bad_value("make it " + expected);
    }
  }

 private:
  bool is_within(double least, double most) const {
    return value_->is_number() && value_->get<double>() >= least && value_->get<double>() <= most;
  }

  std::string place_of(const std::string& key) const {
    return place_.empty() ? key : place_ + "." + key;
  }

  Error bad_value(const std::string& remedy) const {
    const std::string seen = value_->dump(-1, ' ', true);
    const std::string subject = place_.empty() ? "is" : fmt::format("gives '{}' as", place_);
    constexpr std::size_t kLongestShown = 60;
    return bad_manifest(*package_,
                        fmt::format("{} {}{}", subject, seen.substr(0, kLongestShown),
                                    seen.size() > kLongestShown ? "..." : ""),
                        remedy);
  }

  const Json* value_;
  const std::filesystem::path* package_;
  std::string place_;
};

/// The library alone would let the last of two equal keys win, and nest without limit.
Json parse_strictly(std::string_view text, const std::filesystem::path& package) {
  constexpr int kDeepest = 32;
  constexpr int kMostParts = 10000;
  int parts = 0;
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using enum Json::parse_event_t;
    if (depth > kDeepest || (event != value && ++parts > kMostParts)) {
      throw bad_manifest(package, "has too many keys, objects or lists", "pack the model again");
    }
    if (event == object_start) {
      keys.emplace_back();
    } else if (event == object_end) {
      keys.pop_back();
    } else if (event == key && !keys.back().insert(parsed.get<std::string>()).second) {
      throw bad_manifest(package, fmt::format("has the key {} twice", parsed.dump()), "keep one");
    }
    return true;
  };
  try {
    return Json::parse(text, check);
  } catch (const Json::exception& failure) {
    const std::string_view why = failure.what();
    throw bad_manifest(package, fmt::format("is not JSON ({:.200})", why.substr(why.find(' ') + 1)),
                       "correct it, and save it as UTF-8");
  }
}

Pixel read_channels(const Field& field, double least, double most) {
  const std::vector<Field> items = field.items();
  field.require(items.size() == 3, "three numbers, one for each channel");
  return {items[0].number(least, most), items[1].number(least, most), items[2].number(least, most)};
}

void read_input(const Field& input, Manifest& manifest) {
  constexpr double kLargest = 1e6;
  input.allow_keys({"width", "height", "size_multiple", "fit", "filter", "padding", "channels",
                    "divisor", "mean", "std"});
  Layout& layout = manifest.layout;
  if (input.has("size_multiple")) {
    layout.size_multiple = input["size_multiple"].integer(1, kLongestInputSide);
  }
  const auto side = [&](const Field& field) {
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

OutputColumns read_columns(const Field& field) {
  field.allow_keys({"output", "candidate_axis", "first_column", "rule"});
  return {.output = field["output"].text(),
          .candidate_axis = field["candidate_axis"].integer(1, 2),
          .first = field["first_column"].integer(0, kLongestOutputAxis)};
}

void read_head(const Field& head, Layout& layout) {
  head.allow_keys({"boxes", "scores", "nms"});
  layout.boxes = read_columns(head["boxes"]);
  layout.box_rule = head["boxes"]["rule"].word(kBoxRules);
  layout.scores = read_columns(head["scores"]);
  layout.score_rule = head["scores"]["rule"].word(kScoreRules);
  layout.needs_nms = head["nms"].flag();
}

void read_labels(const Field& labels, Layout& layout) {
  for (const Field& label : labels.items()) {
    layout.class_ids.push_back(label.is_null() ? -1 : static_cast<int>(layout.labels.size()));
    if (!label.is_null()) {
      layout.labels.push_back(label.text());
    }
  }
  labels.require(!layout.labels.empty(), "a list with at least one name");
}

template <class Value, std::size_t Count>
std::string_view word_for(Value value, const Words<Value, Count>& words) {
  return std::ranges::find(words, value, &std::pair<std::string_view, Value>::second)->first;
}

/// 0.485, where widening to a double would give 0.48500001430511475.
Json shortest(float number) {
  return Json::parse(fmt::format("{}", number));
}

Json channels_json(const Pixel& values) {
  return {shortest(values[0]), shortest(values[1]), shortest(values[2])};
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
  const Json json = parse_strictly(text, package);
  const Field root(json, package);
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
        {"divisor", shortest(layout.normalisation.divisor)},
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
