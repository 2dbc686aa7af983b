#include <algorithm>

#include "model/family.hpp"
#include "model/labels.hpp"

// DETR as Transformers exports it: `logits` of [batch, queries, 92] and `pred_boxes`.

namespace zerohop {
namespace {

InputFormat imagenet_format() {
  constexpr Pixel kMean{0.485F, 0.456F, 0.406F};
  constexpr Pixel kDeviation{0.229F, 0.224F, 0.225F};
  InputFormat format{.fit = Fit::Stretch, .filter = Filter::Antialiased};
  for (int channel = 0; channel < 3; ++channel) {
    format.gain[channel] = 1 / (255 * kDeviation[channel]);
    format.offset[channel] = -kMean[channel] / kDeviation[channel];
  }
  return format;
}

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
                .format = imagenet_format(),
                .score_rule = ScoreRule::Softmax,
                .box_rule = BoxRule::Fractions,
                .scores = {.output = static_cast<int>(logits - outputs.begin())},
                .boxes = {.output = static_cast<int>(boxes - outputs.begin())},
                .needs_nms = false,
                .labels = coco_labels(),
                .class_ids = class_ids};
}

}  // namespace zerohop
