#include "accuracy/truth.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/files.hpp"

namespace zerohop::accuracy {

std::vector<TrueObject> LabelledImage::in_pixels(Size actual, const std::string& source) const {
  if (size && *size != actual) {
    throw Error("io.mismatch",
                fmt::format("'{}' is {} when upright, but its labels are for {}", source,
                            to_string(actual), to_string(*size)),
                "use the images that were labelled, with no EXIF rotation that the labels ignore")
        .with_values(to_string(actual), to_string(*size));
  }
  std::vector<TrueObject> scaled = objects;
  if (is_in_fractions) {
    for (TrueObject& object : scaled) {
      const Rectangle box = object.box;
      object.box = {box.left * actual.width, box.top * actual.height, box.width * actual.width,
                    box.height * actual.height};
      object.area = object.box.width * object.box.height;
    }
  }
  return scaled;
}

Truth Truth::read(const std::filesystem::path& labels, std::span<const std::string> images,
                  const Labels& classes) {
  require_readable(labels);
  std::error_code ignored;
  return std::filesystem::is_directory(labels, ignored) ? read_yolo_truth(labels, images, classes)
                                                        : read_coco_truth(labels, images, classes);
}

void Truth::warn_of(std::string_view what, std::span<const std::string> names) {
  if (!names.empty()) {
    warnings.push_back(fmt::format("{}: {}", what, some_of(names)));
  }
}

std::string some_of(std::span<const std::string> names) {
  constexpr std::size_t kMostListed = 3;
  const std::size_t listed = std::min(names.size(), kMostListed);
  return fmt::format(
      "'{}'{}", fmt::join(names.first(listed), "', '"),
      listed < names.size() ? fmt::format(" and {} more", names.size() - listed) : "");
}

}  // namespace zerohop::accuracy
