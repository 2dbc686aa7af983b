#include "model/family.hpp"

// YOLOv5 with anchors: one output of [batch, 3 anchors x cells, 4 + 1 + classes].

namespace zerohop {

std::optional<Layout> recognise_yolov5(const Evidence& evidence) {
  constexpr int kAnchors = 3;
  // It squares its boxes' sizes, which tells it from YOLOX and YOLOv8 where axes are dynamic.
  if (evidence.outputs.size() != 1 || !evidence.uses("Pow") || !evidence.metadata("task").empty()) {
    return std::nullopt;
  }
  const Shape& shape = evidence.outputs[0].shape;
  const bool has_rows = shape[1] == Shape::kDynamic ||
                        shape[1] == kAnchors * evidence.cells(8, 32) ||
                        shape[1] == kAnchors * evidence.cells(8, 64);
  const bool is_open = shape[2] == Shape::kDynamic;
  const bool has_columns =
      is_open ? !evidence.metadata("names").empty() : shape[2] > kBoxColumns + 1;
  if (!has_rows || !has_columns) {
    return std::nullopt;
  }
  const std::string& output = evidence.outputs[0].name;
  Layout layout = yolo_layout("yolov5", evidence);
  layout.score_rule = ScoreRule::Objectness;
  layout.scores = {.output = output, .first = kBoxColumns};
  layout.boxes = {.output = output};
  layout.labels = evidence.labels(is_open ? Shape::kDynamic : shape[2] - kBoxColumns - 1);
  return layout;
}

}  // namespace zerohop
