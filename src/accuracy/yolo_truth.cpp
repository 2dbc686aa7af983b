#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "accuracy/truth.hpp"
#include "core/files.hpp"
#include "core/text_rows.hpp"

// A file for each image, named after it, with a row for each object.

namespace zerohop::accuracy {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBoxColumns = 5;
/// Rounding takes the labels of real data sets a little beyond their images.
constexpr double kSlack = 0.01;

class RowReader {
 public:
  RowReader(const TextRow& row, const fs::path& file) : row_(row), file_(file) {}

  TrueObject read(const Labels& classes) const {
    const std::size_t columns = row_.fields.size();
    if (columns < kBoxColumns || columns % 2 == 0) {
      throw bad_row(fmt::format("has {} column{}", columns, columns == 1 ? "" : "s"));
    }
    return {.class_id = class_id(classes), .box = columns == kBoxColumns ? box() : polygon_box()};
  }

 private:
  std::string place() const { return fmt::format("line {} of {}", row_.line, quoted(file_)); }

  Error bad_row(const std::string& what) const {
    return {"io.bad_text", place() + " " + what,
            "give rows of a class's number and then x, y, width and height, or a polygon's "
            "points, as fractions of the image"};
  }

  int class_id(const Labels& classes) const {
    const std::optional<double> id = to_number(row_.fields[0]);
    if (!id || *id < 0 || *id != std::floor(*id)) {
      throw bad_row(fmt::format("has '{:.40}' as its class", row_.fields[0]));
    }
    if (*id >= static_cast<double>(classes.size())) {
      const std::string known = fmt::format("0 to {}", classes.size() - 1);
      throw Error("model.labels",
                  fmt::format("{} has class {}, but the model's are {}", place(), *id, known),
                  "use labels of the data set that the model was trained on")
          .with_values(fmt::format("{}", *id), known);
    }
    return static_cast<int>(*id);
  }

  double fraction(std::size_t column) const {
    const std::optional<double> value = to_number(row_.fields[column]);
    if (!value || *value < -kSlack || *value > 1 + kSlack) {
      throw bad_row(fmt::format("has '{:.40}' in column {}, which is not from 0 to 1",
                                row_.fields[column], column + 1));
    }
    return *value;
  }

  Rectangle box() const {
    const double x = fraction(1);
    const double y = fraction(2);
    const double width = std::max(fraction(3), 0.0);
    const double height = std::max(fraction(4), 0.0);
    return {x - width / 2, y - height / 2, width, height};
  }

  Rectangle polygon_box() const {
    std::vector<double> xs;
    std::vector<double> ys;
    for (std::size_t column = 1; column < row_.fields.size(); column += 2) {
      xs.push_back(fraction(column));
      ys.push_back(fraction(column + 1));
    }
    const auto [left, right] = std::ranges::minmax(xs);
    const auto [top, bottom] = std::ranges::minmax(ys);
    return {left, top, right - left, bottom - top};
  }

  const TextRow& row_;
  const fs::path& file_;
};

std::set<std::string> label_files_in(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code failure;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, failure)) {
    if (const std::string name = entry.path().filename();
        name.ends_with(".txt") && !name.starts_with('.')) {
      names.insert(name);
    }
  }
  if (failure) {
    throw read_error(folder, failure.value());
  }
  return names;
}

}  // namespace

Truth read_yolo_truth(const fs::path& folder, std::span<const std::string> images,
                      const Labels& classes) {
  const std::set<std::string> files = label_files_in(folder);
  std::set<std::string> unused = files;
  // Labelling tools keep the classes' names in this one.
  unused.erase("classes.txt");

  Truth truth;
  std::vector<std::string> unlabelled;
  for (const std::string& path : images) {
    LabelledImage image{.is_in_fractions = true, .rank = std::ssize(truth.images)};
    const std::string name = fs::path(path).stem().native() + ".txt";
    if (files.contains(name)) {
      const fs::path file = folder / name;
      for_each_row(read_file(file, kMostSettingsBytes), file, [&](const TextRow& row) {
        image.objects.push_back(RowReader(row, file).read(classes));
      });
      unused.erase(name);
    } else {
      unlabelled.push_back(fs::path(path).filename());
    }
    truth.images.emplace(path, std::move(image));
  }

  if (unlabelled.size() == images.size()) {
    throw Error("io.mismatch",
                fmt::format("{} has no label file for any of the images", quoted(folder)),
                fmt::format("name the folder that holds '{}.txt'",
                            fs::path(images.front()).stem().native()));
  }
  truth.warn_of("images with no label file count as empty", unlabelled);
  truth.warn_of("label files with no image are left out",
                std::vector<std::string>(unused.begin(), unused.end()));
  return truth;
}

}  // namespace zerohop::accuracy
