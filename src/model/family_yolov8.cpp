#include <fmt/format.h>

#include "core/files.hpp"
#include "model/family.hpp"
#include "model/labels.hpp"

// YOLOv8 and YOLO11: one output of [batch, 4 + classes, cells].

namespace zerohop {
namespace {

constexpr int kBoxColumns = 4;

bool has_grid_of_cells(const Evidence& evidence, std::int64_t cells) {
  // The usual three grids, and the P2 and P6 variants' four.
  return evidence.is_grid(cells, 8, 32) || evidence.is_grid(cells, 4, 32) ||
         evidence.is_grid(cells, 8, 64);
}

Labels labels_of(const Evidence& evidence, std::int64_t columns) {
  const std::string_view names = evidence.metadata("names");
  if (names.empty()) {
    return default_labels(static_cast<int>(columns) - kBoxColumns);
  }
  const std::optional<Labels> labels = parse_names(names);
  const std::string file = quoted(evidence.file.path);
  if (!labels) {
    throw Error("model.labels", fmt::format("the class names in {} cannot be read", file),
                "export it again, or store them as {0: 'name', 1: ...}");
  }
  if (columns != Shape::kDynamic && std::ssize(*labels) != columns - kBoxColumns) {
    throw Error("model.labels",
                fmt::format("{} names {} classes, but its output has {}", file, labels->size(),
                            columns - kBoxColumns),
                "export it again")
        .with_values(std::to_string(labels->size()), std::to_string(columns - kBoxColumns));
  }
  return *labels;
}

}  // namespace

std::optional<Layout> recognise_yolov8(const Evidence& evidence) {
  const std::string_view task = evidence.metadata("task");
  if (evidence.outputs.size() != 1 || (!task.empty() && task != "detect") ||
      evidence.metadata("end2end") == "True" || evidence.uses("NonMaxSuppression")) {
    return std::nullopt;
  }
  const Shape& shape = evidence.outputs[0].shape;
  const bool has_columns =
      shape[1] == Shape::kDynamic ? !evidence.metadata("names").empty() : shape[1] > kBoxColumns;
  if (!has_columns || !has_grid_of_cells(evidence, shape[2])) {
    return std::nullopt;
  }
  const std::string& output = evidence.outputs[0].name;
  return Layout{.family = "yolov8",
                .format = {.fit = Fit::Centred, .padding = 114},
                .normalisation = {.divisor = 255},
                .size_multiple = evidence.metadata("stride") == "64" ? 64 : 32,
                .scores = {.output = output, .candidate_axis = 2, .first = kBoxColumns},
                .boxes = {.output = output, .candidate_axis = 2},
                .labels = labels_of(evidence, shape[1])};
}

}  // namespace zerohop
