#pragma once

#include <cstdint>
#include <functional>

// The options and results of Model::quantize.

namespace zerohop {

struct QuantizeProgress {
  enum class Step {
    /// Decoding the inputs, and taking frames from them.
    Reading,
    /// Finding each layer's range.
    Calibrating,
    /// Trying each layer in INT8, to choose its range or to leave it float.
    Searching,
    /// Running both models on the frames.
    Comparing,
  };

  Step step = Step::Reading;
  /// How much of this step is done, from 0 to 1.
  double fraction = 0;
};

struct QuantizeOptions {
  /// The most frames to calibrate on, across all inputs.
  int frames = 64;
  /// Tries each layer, and leaves in float those that INT8 would spoil. That is most of the time.
  bool searches = true;
  /// Called often, on the calling thread. Throwing ends the work, and nothing is written.
  std::function<void(const QuantizeProgress&)> on_progress;
};

struct QuantizeReport {
  /// Those that it calibrated on, and compared the models on.
  int frames = 0;
  int convolutions = 0;
  int int8_convolutions = 0;
  /// Of the multiplications in all convolutions, from 0 to 1.
  double int8_share = 0;
  /// What the original model found in the frames, and what the quantised one found.
  std::int64_t original_objects = 0;
  std::int64_t quantized_objects = 0;
  /// Pairs of one of each, with the same class and an IoU of 0.5 or more.
  std::int64_t matched_objects = 0;
  /// Of those pairs. It is 0 if there is none.
  double mean_iou = 0;
};

}  // namespace zerohop
