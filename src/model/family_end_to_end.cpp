#include "model/family.hpp"

// YOLO26, YOLOv10, and Ultralytics' exports with NMS inside: one output of [batch, objects, 6],
// whose rows are corners, a score and a class.

namespace zerohop {

std::optional<Layout> recognise_end_to_end(const Evidence& evidence) {
  // Other tools put the same columns in other orders, so the metadata must vouch for the file.
  if (evidence.outputs.size() != 1 || evidence.metadata("task") != "detect" ||
      evidence.metadata("names").empty() ||
      !(evidence.uses("TopK") || evidence.uses("NonMaxSuppression"))) {
    return std::nullopt;
  }
  const TensorSpec& output = evidence.outputs[0];
  if (output.shape[2] != kBoxColumns + kLabelledColumns && output.shape[2] != Shape::kDynamic) {
    return std::nullopt;
  }
  Layout layout = yolo_layout("yolo-end-to-end", evidence);
  layout.score_rule = ScoreRule::Labelled;
  layout.box_rule = BoxRule::Corners;
  layout.scores = {.output = output.name, .first = kBoxColumns};
  layout.boxes = {.output = output.name};
  layout.needs_nms = false;
  layout.labels = evidence.labels(Shape::kDynamic);
  return layout;
}

}  // namespace zerohop
