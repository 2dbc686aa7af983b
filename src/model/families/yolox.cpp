#include "model/family.hpp"
#include "model/labels.hpp"

// YOLOX: one output of [batch, cells, 4 + 1 + classes].

namespace zerohop {

std::optional<Layout> recognise_yolox(const Evidence& evidence) {
  if (evidence.only_table() == nullptr) {
    return std::nullopt;
  }
  const Shape& shape = evidence.outputs[0].shape;
  // YOLOv6, and YOLOv8 with its output transposed, have this shape too but want other pixels.
  // They turn distances into boxes, which YOLOX never does.
  const bool is_look_alike =
      !evidence.metadata("task").empty() || (evidence.uses("Sub") && evidence.uses("Div"));
  if (is_look_alike || shape[2] <= kBoxColumns + 1 || !evidence.is_grid(shape[1], 8, 32)) {
    return std::nullopt;
  }
  const std::string& output = evidence.outputs[0].name;
  const ObjectLayout head{.score_rule = ScoreRule::Objectness,
                          // An export with --decode_in_inference takes the exponentials itself.
                          .box_rule = evidence.uses("Exp") ? BoxRule::Pixels : BoxRule::GridCells,
                          .scores = {.output = output, .first = kBoxColumns},
                          .boxes = {.output = output}};
  return Layout{.family = "yolox",
                .format = {.fit = Fit::Corner, .padding = 114, .bgr = true},
                .size_multiple = 32,
                .head = head,
                .labels = default_labels(static_cast<int>(shape[2]) - kBoxColumns - 1)};
}

}  // namespace zerohop
