#include "model/families/ultralytics.hpp"

// YOLOv5 with anchors: a table of [batch, 3 anchors x cells, 4 + 1 + classes + a mask's
// coefficients].

namespace zerohop {

std::optional<Layout> recognise_yolov5(const Evidence& evidence) {
  constexpr int kAnchors = 3;
  const std::optional<YoloTable> table = YoloTable::of(evidence);
  // It squares its boxes' sizes, which tells it from YOLOX and YOLOv8 where axes are dynamic.
  if (!table || !evidence.uses("Pow") || !evidence.metadata("task").empty()) {
    return std::nullopt;
  }
  const Shape& shape = table->spec().shape;
  const int others = kBoxColumns + 1 + table->added_columns();
  const bool has_rows = shape[1] == Shape::kDynamic ||
                        shape[1] == kAnchors * evidence.cells(8, 32) ||
                        shape[1] == kAnchors * evidence.cells(8, 64);
  const bool is_open = shape[2] == Shape::kDynamic;
  const bool has_columns = is_open ? !evidence.metadata("names").empty() : shape[2] > others;
  if (!has_rows || !has_columns) {
    return std::nullopt;
  }
  Layout layout = yolo_layout("yolov5", evidence);
  layout.labels = evidence.labels(is_open ? Shape::kDynamic : shape[2] - others);
  ObjectLayout head = table->head(1, 1 + layout.head_classes());
  head.score_rule = ScoreRule::Objectness;
  layout.head = head;
  return layout;
}

}  // namespace zerohop
