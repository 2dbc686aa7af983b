#include "model/families/ultralytics.hpp"

// YOLO26, YOLOv10, and Ultralytics' exports with NMS inside: a table of [batch, objects, _], whose
// rows are a box, a score, a class and what the task adds.

namespace zerohop {

std::optional<Layout> recognise_end_to_end(const Evidence& evidence) {
  const std::optional<YoloTable> table = YoloTable::of(evidence);
  // Other tools put the same columns in other orders, so the metadata must vouch for the file.
  if (!table || evidence.metadata("task").empty() || evidence.metadata("names").empty() ||
      !(evidence.uses("TopK") || evidence.uses("NonMaxSuppression"))) {
    return std::nullopt;
  }
  const std::int64_t columns = table->spec().shape[2];
  if (columns != kBoxColumns + kLabelledColumns + table->added_columns() &&
      columns != Shape::kDynamic) {
    return std::nullopt;
  }
  ObjectLayout head = table->head(1, kLabelledColumns);
  head.score_rule = ScoreRule::Labelled;
  head.box_rule = table->is_rotated() ? BoxRule::Pixels : BoxRule::Corners;
  head.needs_nms = false;
  Layout layout = yolo_layout("yolo-end-to-end", evidence);
  layout.head = head;
  layout.labels = evidence.labels(Shape::kDynamic);
  return layout;
}

}  // namespace zerohop
