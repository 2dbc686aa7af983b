#include "model/families/ultralytics.hpp"

// YOLOv8 and YOLO11: a table of [batch, 4 + classes + what the task adds, cells].

namespace zerohop {
namespace {

bool has_grid_of_cells(const Evidence& evidence, std::int64_t cells) {
  // The usual three grids, and the P2 and P6 variants' four.
  return evidence.is_grid(cells, 8, 32) || evidence.is_grid(cells, 4, 32) ||
         evidence.is_grid(cells, 8, 64);
}

}  // namespace

std::optional<Layout> recognise_yolov8(const Evidence& evidence) {
  const std::optional<YoloTable> table = YoloTable::of(evidence);
  if (!table || evidence.metadata("end2end") == "True" || evidence.uses("NonMaxSuppression")) {
    return std::nullopt;
  }
  const Shape& shape = table->spec().shape;
  const int others = kBoxColumns + table->added_columns();
  const bool is_open = shape[1] == Shape::kDynamic;
  const bool has_columns = is_open ? !evidence.metadata("names").empty() : shape[1] > others;
  if (!has_columns || !has_grid_of_cells(evidence, shape[2])) {
    return std::nullopt;
  }
  Layout layout = yolo_layout("yolov8", evidence);
  layout.labels = evidence.labels(is_open ? Shape::kDynamic : shape[1] - others);
  layout.head = table->head(2, layout.head_classes());
  return layout;
}

}  // namespace zerohop
