#include "model/families/training_config.hpp"
#include "model/labels.hpp"

// DETR and RT-DETR as Transformers exports them: `logits` and `pred_boxes` for each query. Their
// relatives use the same names with other scoring or other pixels.

namespace zerohop {
namespace {

/// RT-DETR ranks all pairs of a query and a class, and few queries have more that count.
constexpr int kClassesPerQuery = 4;

Layout detr(ObjectLayout head, int classes, const TrainingConfig& config) {
  head.score_rule = ScoreRule::Softmax;
  Layout layout{.family = "detr", .normalisation = kImageNet, .head = head};
  if (classes == std::ssize(coco_dense_ids())) {
    layout.labels = coco_labels();
    layout.class_ids = coco_dense_ids();
  } else {
    layout.labels = config.labels(classes);
  }
  return layout;
}

Layout rtdetr(ObjectLayout head, int classes, const TrainingConfig& config) {
  head.score_rule = ScoreRule::Logits;
  head.classes_per_box = std::min(classes, kClassesPerQuery);
  return {.family = "rtdetr",
          .normalisation = {.divisor = 255},
          .size_multiple = 32,
          .head = head,
          .labels = config.labels(classes)};
}

}  // namespace

std::optional<Layout> recognise_detr(const Evidence& evidence) {
  const TensorSpec* const logits = evidence.output("logits");
  const TensorSpec* const boxes = evidence.output("pred_boxes");
  if (logits == nullptr || boxes == nullptr || !is_floats(*logits, 3) || !is_floats(*boxes, 3) ||
      (boxes->shape[2] != kBoxColumns && boxes->shape[2] != Shape::kDynamic)) {
    return std::nullopt;
  }
  const TrainingConfig config(evidence);
  const std::string& type = config.model_type();
  const int sparse = static_cast<int>(coco_dense_ids().size());
  const bool is_rtdetr = type.empty() ? evidence.uses("GridSample") && logits->shape[2] != sparse
                                      : type.starts_with("rt_detr") || type == "d_fine";
  const std::int64_t columns = config.extent_or_labels(logits->shape[2], is_rtdetr ? 0 : 1);
  const bool is_detr = !is_rtdetr && (type == "detr" ? columns > 1 : columns == sparse + 1);
  if (columns == Shape::kDynamic || !(is_detr || is_rtdetr)) {
    return std::nullopt;
  }
  const ObjectLayout head{.box_rule = BoxRule::Fractions,
                          .scores = {.output = logits->name},
                          .boxes = {.output = boxes->name},
                          .needs_nms = false};
  Layout layout = is_detr ? detr(head, static_cast<int>(columns) - 1, config)
                          : rtdetr(head, static_cast<int>(columns), config);
  layout.format = {.fit = Fit::Stretch, .filter = Filter::Antialiased};
  config.apply_to(layout);
  return layout;
}

}  // namespace zerohop
