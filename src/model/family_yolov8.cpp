#include "model/family.hpp"

// YOLOv8 and YOLO11: one output of [batch, 4 + classes, cells].

namespace zerohop {
namespace {

bool has_grid_of_cells(const Evidence& evidence, std::int64_t cells) {
  // The usual three grids, and the P2 and P6 variants' four.
  return evidence.is_grid(cells, 8, 32) || evidence.is_grid(cells, 4, 32) ||
         evidence.is_grid(cells, 8, 64);
}

}  // namespace

std::optional<Layout> recognise_yolov8(const Evidence& evidence) {
  const std::string_view task = evidence.metadata("task");
  if (evidence.outputs.size() != 1 || (!task.empty() && task != "detect") ||
      evidence.metadata("end2end") == "True" || evidence.uses("NonMaxSuppression")) {
    return std::nullopt;
  }
  const Shape& shape = evidence.outputs[0].shape;
  const bool is_open = shape[1] == Shape::kDynamic;
  const bool has_columns = is_open ? !evidence.metadata("names").empty() : shape[1] > kBoxColumns;
  if (!has_columns || !has_grid_of_cells(evidence, shape[2])) {
    return std::nullopt;
  }
  const std::string& output = evidence.outputs[0].name;
  Layout layout = yolo_layout("yolov8", evidence);
  layout.scores = {.output = output, .candidate_axis = 2, .first = kBoxColumns};
  layout.boxes = {.output = output, .candidate_axis = 2};
  layout.labels = evidence.labels(is_open ? Shape::kDynamic : shape[1] - kBoxColumns);
  return layout;
}

}  // namespace zerohop
