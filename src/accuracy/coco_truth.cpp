#include <algorithm>
#include <cctype>
#include <limits>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "accuracy/truth.hpp"
#include "core/files.hpp"
#include "core/json_field.hpp"

// COCO's format for detection: lists of images, categories and annotations.

namespace zerohop::accuracy {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kLargestId = std::numeric_limits<std::int64_t>::max();
constexpr double kLargestPixel = 1e9;
constexpr int kNoClass = -1;

std::int64_t number_of(const JsonField& id) {
  return id.integer(-kLargestId, kLargestId);
}

/// Some tools give images text for IDs.
std::string key_of(const JsonField& id) {
  return id.is_text() ? id.text() : std::to_string(number_of(id));
}

/// Data sets spell one class as "Traffic Light", "traffic_light" and "traffic light".
std::string folded(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return letter == '_' || letter == '-' ? ' ' : std::tolower(letter);
  });
  name.erase(0, name.find_first_not_of(' '));
  name.erase(name.find_last_not_of(' ') + 1);
  return name;
}

int class_named(const std::string& name, const Labels& classes) {
  auto found = std::ranges::find(classes, name);
  if (found == classes.end()) {
    found = std::ranges::find(classes, folded(name), folded);
  }
  return found == classes.end() ? kNoClass : static_cast<int>(found - classes.begin());
}

bool has_only_numbers(const Labels& classes) {
  int id = 0;
  return std::ranges::all_of(
      classes, [&id](const std::string& name) { return name == std::to_string(id++); });
}

struct Category {
  std::string name;
  int class_id = kNoClass;
};

using Categories = std::map<std::int64_t, Category>;

Categories read_categories(const JsonField& list, const Labels& classes, const fs::path& file) {
  Categories categories;
  std::vector<std::string> names;
  for (const JsonField& item : list.items()) {
    const std::string& name = names.emplace_back(item["name"].text());
    const Category category{name, class_named(name, classes)};
    item["id"].require(categories.emplace(number_of(item["id"]), category).second,
                       "an ID that no other category has");
  }
  list.require(!categories.empty(), "a list with at least one category");
  if (std::ranges::any_of(categories,
                          [](const auto& entry) { return entry.second.class_id != kNoClass; })) {
    return categories;
  }
  if (!has_only_numbers(classes) || categories.size() != classes.size()) {
    throw Error("model.labels",
                fmt::format("{} has the categories {}, and the model has the classes {}",
                            quoted(file), some_of(names), some_of(classes)),
                "give the model those names, with zerohop pack --labels")
        .with_values(some_of(names), some_of(classes));
  }
  int next = 0;
  for (auto& [id, category] : categories) {
    category.class_id = next++;
  }
  return categories;
}

TrueObject read_annotation(const JsonField& item, int class_id) {
  const std::vector<JsonField> numbers = item["bbox"].items();
  item["bbox"].require(numbers.size() == 4, "left, top, width and height");
  const Rectangle box{numbers[0].number<double>(-kLargestPixel, kLargestPixel),
                      numbers[1].number<double>(-kLargestPixel, kLargestPixel),
                      numbers[2].number<double>(0, kLargestPixel),
                      numbers[3].number<double>(0, kLargestPixel)};
  TrueObject object{.class_id = class_id, .box = box, .area = box.width * box.height};
  if (item.has("area") && !item["area"].is_null()) {
    object.area = item["area"].number<double>(0, kLargestPixel);
  }
  if (item.has("iscrowd")) {
    const JsonField crowd = item["iscrowd"];
    object.is_crowd = crowd.is_flag() ? crowd.flag() : crowd.integer(0, 1) == 1;
  }
  return object;
}

LabelledImage read_image(const JsonField& item, std::int64_t place) {
  LabelledImage image{.rank = item["id"].is_text() ? place : number_of(item["id"])};
  if (item.has("width") && item.has("height")) {
    constexpr int kMost = std::numeric_limits<int>::max();
    image.size = {item["width"].integer(1, kMost), item["height"].integer(1, kMost)};
  }
  return image;
}

/// Null for an image that is not in the folder.
using ImagesById = std::map<std::string, LabelledImage*>;

ImagesById add_images(Truth& truth, const JsonField& list, std::span<const std::string> images) {
  std::map<std::string, std::string> paths;
  for (const std::string& path : images) {
    paths[fs::path(path).filename()] = path;
  }
  ImagesById by_id;
  std::vector<std::string> missing;
  for (const JsonField& item : list.items()) {
    const std::string written = item["file_name"].text();
    const auto path = paths.find(written.substr(written.find_last_of("/\\") + 1));
    LabelledImage* image = nullptr;
    if (path == paths.end()) {
      missing.push_back(written);
    } else {
      const auto [entry, is_new] =
          truth.images.emplace(path->second, read_image(item, std::ssize(by_id)));
      item["file_name"].require(is_new, "a name that no other image has");
      image = &entry->second;
    }
    item["id"].require(by_id.emplace(key_of(item["id"]), image).second,
                       "an ID that no other image has");
  }

  std::vector<std::string> unlisted;
  for (const auto& [name, path] : paths) {
    if (!truth.images.contains(path)) {
      unlisted.push_back(name);
    }
  }
  truth.warn_of("images that the labels do not list are left out", unlisted);
  truth.warn_of("labelled images that are not in the folder are left out", missing);
  return by_id;
}

}  // namespace

Truth read_coco_truth(const fs::path& file, std::span<const std::string> images,
                      const Labels& classes) {
  const JsonSource source{"io.bad_text", "the COCO file " + quoted(file), "docs/accuracy.md",
                          std::numeric_limits<int>::max()};
  const Json json = source.parse(read_file(file, kMostDataBytes));
  const JsonField root(json, source);

  Truth truth;
  const ImagesById by_id = add_images(truth, root["images"], images);
  if (truth.images.empty()) {
    throw Error("io.mismatch",
                fmt::format("{} lists none of the images, such as '{}'", quoted(file),
                            fs::path(images.front()).filename().native()),
                "name the folder that holds the images that it lists");
  }

  const Categories categories = read_categories(root["categories"], classes, file);
  std::set<std::string> unknown;
  for (const JsonField& item : root["annotations"].items()) {
    const auto image = by_id.find(key_of(item["image_id"]));
    item["image_id"].require(image != by_id.end(), "the ID of one of the images");
    const auto category = categories.find(number_of(item["category_id"]));
    item["category_id"].require(category != categories.end(), "the ID of one of the categories");
    if (image->second == nullptr) {
      continue;
    }
    if (category->second.class_id == kNoClass) {
      unknown.insert(category->second.name);
    } else {
      image->second->objects.push_back(read_annotation(item, category->second.class_id));
    }
  }
  truth.warn_of("categories that the model has no class for are left out",
                std::vector<std::string>(unknown.begin(), unknown.end()));
  return truth;
}

}  // namespace zerohop::accuracy
