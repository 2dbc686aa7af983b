#include "model/families/ultralytics.hpp"

#include <tuple>
#include <utility>

#include "model/labels.hpp"

namespace zerohop {

Layout yolo_layout(std::string family, const Evidence& evidence) {
  return {.family = std::move(family),
          .format = {.fit = Fit::Centred, .padding = 114},
          .normalisation = {.divisor = 255},
          .size_multiple = evidence.metadata("stride") == "64" ? 64 : 32};
}

std::optional<YoloTable> YoloTable::of(const Evidence& evidence) {
  constexpr int kUsualCoefficients = 32;
  const std::string_view task = evidence.metadata("task");
  YoloTable found;
  for (const TensorSpec& output : evidence.outputs) {
    const TensorSpec*& place = is_floats(output, 4) ? found.prototypes_ : found.table_;
    if (std::exchange(place, &output) != nullptr) {
      return std::nullopt;
    }
  }
  if (found.prototypes_ != nullptr) {
    const std::int64_t channels = found.prototypes_->shape[1];
    found.coefficients_ =
        channels == Shape::kDynamic ? kUsualCoefficients : static_cast<int>(channels);
  }
  if (const auto shape = parse_pair(evidence.metadata("kpt_shape"), kMostJoints);
      shape && (shape->second == 2 || shape->second == 3)) {
    std::tie(found.joints_, found.values_) = *shape;
  }
  found.is_rotated_ = task == "obb";

  const bool has_masks = found.prototypes_ != nullptr;
  const bool has_pose = found.joints_ > 0;
  const bool suits_task = task.empty() || (task == "segment" && has_masks) ||
                          (task == "pose" && has_pose) ||
                          ((task == "detect" || task == "obb") && !has_masks && !has_pose);
  const bool has_table = found.table_ != nullptr && is_floats(*found.table_, 3);
  return suits_task && has_table ? std::optional(found) : std::nullopt;
}

ObjectLayout YoloTable::head(int candidate_axis, int score_columns) const {
  int next = 0;
  const auto take = [&](int columns) -> OutputColumns {
    return {table_->name, candidate_axis, std::exchange(next, next + columns)};
  };
  ObjectLayout head{.boxes = take(kBoxColumns)};
  head.scores = take(score_columns);
  if (is_rotated_) {
    head.angle = take(1);
  }
  if (prototypes_ != nullptr) {
    head.masks = {take(coefficients_), prototypes_->name};
  }
  if (joints_ > 0) {
    head.pose = {take(joints_ * values_), joints_, values_};
  }
  return head;
}

}  // namespace zerohop
