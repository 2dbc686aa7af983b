#include <algorithm>

#include "model/family.hpp"
#include "model/labels.hpp"

// DETR as Transformers exports it: `logits` of [batch, queries, 92] and `pred_boxes`.

namespace zerohop {
namespace {

constexpr Normalisation kImageNet{
    .divisor = 255, .mean = {0.485F, 0.456F, 0.406F}, .deviation = {0.229F, 0.224F, 0.225F}};

}  // namespace

std::optional<Layout> recognise_detr(const Evidence& evidence) {
  const std::span<const TensorSpec> outputs = evidence.outputs;
  const auto logits = std::ranges::find(outputs, "logits", &TensorSpec::name);
  const auto boxes = std::ranges::find(outputs, "pred_boxes", &TensorSpec::name);
  // Its relatives use the same names with other scoring, so only COCO's 91 + 1 is certain.
  const std::vector<int> class_ids = coco_dense_ids();
  if (logits == outputs.end() || boxes == outputs.end() ||
      logits->shape[2] != std::ssize(class_ids) + 1 || boxes->shape[2] != 4 ||
      logits->shape[1] != boxes->shape[1]) {
    return std::nullopt;
  }
  return Layout{.family = "detr",
                .format = {.fit = Fit::Stretch, .filter = Filter::Antialiased},
                .normalisation = kImageNet,
                .score_rule = ScoreRule::Softmax,
                .box_rule = BoxRule::Fractions,
                .scores = {.output = logits->name},
                .boxes = {.output = boxes->name},
                .needs_nms = false,
                .labels = coco_labels(),
                .class_ids = class_ids};
}

}  // namespace zerohop
