#pragma once

#include "core/box_math.hpp"
#include "kernels/track/constants.hpp"

// A constant-velocity Kalman filter in continuous time. Every noise is in proportion to the
// object's size, so the gains do not depend on it, and both axes share one covariance.

namespace zerohop::track {

/// A score as a probability, whatever the detector's scale.
ZEROHOP_SHARED float certainty_of(float score) {
  return lesser(score, 1.0F);
}

struct Gain {
  float value = 0;
  float rate = 0;
};

/// The covariance of a value and its rate of change.
struct Uncertainty {
  float value = 0;
  float cross = 0;
  float rate = 0;

  ZEROHOP_SHARED void grow(float seconds, float drift, float acceleration) {
    const float added = square(acceleration) * seconds;
    value += seconds * (2 * cross + seconds * (rate + added / 3) + square(drift));
    cross += seconds * (rate + added / 2);
    rate += added;
  }

  ZEROHOP_SHARED Gain observe(float variance) {
    const Gain gain{value / (value + variance), cross / (value + variance)};
    rate = greater(rate - gain.rate * cross, 0.0F);
    value = gain.value * variance;
    cross = gain.rate * variance;
    return gain;
  }
};

/// A box's extent along one axis, in pixels and pixels a second.
struct Extent {
  float centre = 0;
  float speed = 0;
  float length = 0;
  float growth = 0;

  ZEROHOP_SHARED float low() const { return centre - length / 2; }
  ZEROHOP_SHARED float high() const { return centre + length / 2; }

  ZEROHOP_SHARED void advance(float seconds) {
    centre += speed * seconds;
    length = greater(length + growth * seconds, length / 2);
  }

  /// Moves with the picture, which has shifted by `pixels` in the last `seconds`.
  ZEROHOP_SHARED void follow(float pixels, float seconds) {
    centre += pixels;
    speed += pixels / (kCameraLag + seconds);
  }

  ZEROHOP_SHARED void scale(float factor) {
    *this = {centre * factor, speed * factor, length * factor, growth * factor};
  }

  ZEROHOP_SHARED void observe(float from, float to, float border, Gain moving, Gain growing) {
    const bool cut_low = std::fabs(from) <= kBorderBand * border;
    const bool cut_high = std::fabs(to - border) <= kBorderBand * border;
    float error = (from + to) / 2 - centre;
    if (cut_low == cut_high) {
      const float length_error = to - from - length;
      length += growing.value * length_error;
      growth += growing.rate * length_error;
    } else {
      // An edge on the border stands still while the object moves, so only the free edge counts,
      // and the object is at least as long as what shows of it.
      error = cut_low ? to - high() : from - low();
      const float revealed = greater(to - from - length, 0.0F);
      centre += (cut_low ? -revealed : revealed) / 2;
      length += revealed;
      growth = 0;
    }
    centre += moving.value * error;
    speed += moving.rate * error;
  }
};

struct Motion {
  Extent x;
  Extent y;
  Uncertainty centre;
  Uncertainty size;

  ZEROHOP_SHARED static float variance_at(float score) {
    return square(kDetectionError + kDoubtError * (1 - certainty_of(score)));
  }

  ZEROHOP_SHARED static Motion starting_at(const Box& box, float score) {
    const Vector middle = centre_of(box);
    return {.x = {.centre = middle.x, .length = box.width()},
            .y = {.centre = middle.y, .length = box.height()},
            .centre = {.value = variance_at(score), .rate = square(kCentreFirstSpeed)},
            .size = {.value = variance_at(score), .rate = square(kSizeFirstSpeed)}};
  }

  ZEROHOP_SHARED Box box() const { return {x.low(), y.low(), x.high(), y.high()}; }
  ZEROHOP_SHARED Vector velocity() const { return {x.speed, y.speed}; }

  ZEROHOP_SHARED void advance(float seconds) {
    x.advance(seconds);
    y.advance(seconds);
    centre.grow(seconds, kCentreDrift, kCentreAcceleration);
    size.grow(seconds, kSizeDrift, kSizeAcceleration);
  }

  ZEROHOP_SHARED void observe(const Box& seen, float score, const Box& frame) {
    const Gain moving = centre.observe(variance_at(score));
    const Gain growing = size.observe(variance_at(score));
    x.observe(seen.x1, seen.x2, frame.x2, moving, growing);
    y.observe(seen.y1, seen.y2, frame.y2, moving, growing);
  }
};

}  // namespace zerohop::track
