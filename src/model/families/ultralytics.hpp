#pragma once

#include "model/family.hpp"

namespace zerohop {

/// How Ultralytics feeds each of its YOLO models. The head is left to the family.
Layout yolo_layout(std::string family, const Evidence& evidence);

/// A YOLO's table of candidates, and what its task adds to each after the scores: an angle; or a
/// mask's coefficients, keypoints, or both in that order.
class YoloTable {
 public:
  /// Nothing, unless the outputs are those that the file's task has.
  static std::optional<YoloTable> of(const Evidence& evidence);

  const TensorSpec& spec() const { return *table_; }
  bool is_rotated() const { return is_rotated_; }
  int added_columns() const { return coefficients_ + joints_ * values_ + (is_rotated_ ? 1 : 0); }

  /// A head with its boxes first, and then `score_columns`.
  ObjectLayout head(int candidate_axis, int score_columns) const;

 private:
  const TensorSpec* table_ = nullptr;
  const TensorSpec* prototypes_ = nullptr;
  int coefficients_ = 0;
  int joints_ = 0;
  int values_ = 0;
  bool is_rotated_ = false;
};

}  // namespace zerohop
