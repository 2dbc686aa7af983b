#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "zerohop/decode_mode.hpp"
#include "zerohop/stats.hpp"

// The options and results of Model::evaluate and Model::verify.

namespace zerohop {

struct EvaluateOptions {
  Device device;
  /// When unset, the device decides.
  std::optional<int> batch;
  DecodeMode decode = DecodeMode::Auto;
  /// In place of the model's own. Average precision is fair only with the weakest objects too.
  float confidence = 0.001F;
  /// Called after each image, on the calling thread. Throwing ends the work.
  std::function<void(const Stats&)> on_progress;
};

struct ClassAccuracy {
  int class_id = 0;
  std::string label;
  /// In the labels, without crowds.
  std::int64_t objects = 0;
  /// Average precision over IoU thresholds of 0.5 to 0.95, and at 0.5.
  double ap = 0;
  double ap50 = 0;
};

/// COCO's measures of boxes. Each is from 0 to 1, and a mean over the classes that have objects.
struct Evaluation {
  std::int64_t images = 0;
  /// In the labels, without crowds.
  std::int64_t objects = 0;

  double map = 0;
  double map50 = 0;
  double map75 = 0;
  /// For areas up to 32x32, up to 96x96, and beyond. Empty when no object is of that size.
  std::optional<double> map_small;
  std::optional<double> map_medium;
  std::optional<double> map_large;
  double recall = 0;

  std::vector<ClassAccuracy> classes;
  /// Such as that some images have no labels.
  std::vector<std::string> warnings;
  /// The report of the run that found the objects.
  Stats run;
};

struct VerifyOptions {
  /// These three, with the model's back end and precision, make the fast path.
  Device device;
  std::optional<int> batch;
  DecodeMode decode = DecodeMode::Auto;
  /// Of each input.
  std::int64_t max_frames = 300;
  /// Called on the calling thread after each frame of the fast path, and then of the reference.
  /// Throwing ends the work.
  std::function<void(const Stats&)> on_progress;
};

/// How far the fast path agrees with the reference, which is ONNX Runtime on the CPU with software
/// decoding. Two objects match when they have one class and an IoU of `kLeastIou` or more: of their
/// masks, if they have them. A frame's best class, its embedding and each of its keypoints count as
/// an object too.
struct Verification {
  static constexpr float kLeastIou = 0.9F;
  static constexpr float kLeastCosine = 0.99F;
  /// An object counts if it beats the confidence by this much. A weaker one may rightly fall on
  /// either side of the threshold.
  static constexpr float kMargin = 0.05F;

  struct Side {
    std::int64_t objects = 0;
    /// Those that the other path has no match for.
    std::int64_t unmatched = 0;
    Stats run;
  };

  struct Frame {
    std::string source;
    std::int64_t frame = 0;
    std::int64_t unmatched = 0;
  };

  std::int64_t frames = 0;
  Side fast;
  Side reference;
  /// The share of its objects that have a match, for the side that has the lower. Empty when
  /// neither has an object.
  std::optional<double> agreement;
  /// Of all the matches. Each is 0 when there is none.
  double mean_iou = 0;
  double largest_score_difference = 0;
  /// The first with the most unmatched objects, if any has one.
  std::optional<Frame> worst_frame;
};

}  // namespace zerohop
