#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "zerohop/sample.hpp"

// What a data set's labels say is in its images.

namespace zerohop::accuracy {

/// In doubles, as pycocotools has them, so that an overlap on a threshold falls the same way.
struct Rectangle {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;
};

struct TrueObject {
  int class_id = 0;
  Rectangle box;
  /// In pixels. It is the mask's where there is one.
  double area = 0;
  /// A region of many objects. Finding them neither helps nor harms.
  bool is_crowd = false;
};

struct LabelledImage {
  std::vector<TrueObject> objects;
  /// Its boxes are fractions of the image, and have no area yet.
  bool is_in_fractions = false;
  /// Where the labels state it.
  std::optional<Size> size;
  /// Objects of equal score are taken in this order of their images.
  std::int64_t rank = 0;

  /// Throws io.mismatch if the labels are for an image of another size.
  std::vector<TrueObject> in_pixels(Size actual, const std::string& source) const;
};

struct Truth {
  /// By path. An image that is not here is not scored.
  std::map<std::string, LabelledImage> images;
  std::vector<std::string> warnings;

  /// Reads a folder of YOLO label files or a COCO file, for these images and the model's classes.
  static Truth read(const std::filesystem::path& labels, std::span<const std::string> images,
                    const Labels& classes);

  /// Adds a warning such as "`what`: 'a', 'b' and 3 more", unless there is no name.
  void warn_of(std::string_view what, std::span<const std::string> names);
};

Truth read_yolo_truth(const std::filesystem::path& folder, std::span<const std::string> images,
                      const Labels& classes);
Truth read_coco_truth(const std::filesystem::path& file, std::span<const std::string> images,
                      const Labels& classes);

/// Such as "'a', 'b', 'c' and 3 more".
std::string some_of(std::span<const std::string> names);

}  // namespace zerohop::accuracy
