#pragma once

#include <cmath>

#include "core/box_math.hpp"

namespace zerohop::flow {

/// A turn and a zoom about the origin, and then a shift.
struct Similarity {
  /// Each times the zoom.
  float cosine = 1;
  float sine = 0;
  Vector shift;

  /// The one that takes two points to two others. For points that coincide it is not plausible.
  ZEROHOP_SHARED static Similarity between(Point from, Point from_other, Point to, Point to_other) {
    const Vector was{from_other.x - from.x, from_other.y - from.y};
    const Vector is{to_other.x - to.x, to_other.y - to.y};
    const float length = greater(squared_distance(was, {}), 1e-6F);
    Similarity motion{(was.x * is.x + was.y * is.y) / length,
                      (was.x * is.y - was.y * is.x) / length};
    const Vector unshifted = motion.turned({from.x, from.y});
    motion.shift = {to.x - unshifted.x, to.y - unshifted.y};
    return motion;
  }

  /// These two take a row-major 2x3 matrix.
  ZEROHOP_SHARED static Similarity read(const float* matrix) {
    return {(matrix[0] + matrix[4]) / 2, (matrix[3] - matrix[1]) / 2, {matrix[2], matrix[5]}};
  }

  ZEROHOP_SHARED void write(float* matrix) const {
    const std::array values{cosine, 0 - sine, shift.x, sine, cosine, shift.y};
    for (int index = 0; index < 6; ++index) {
      matrix[index] = values[index];
    }
  }

  ZEROHOP_SHARED float zoom() const { return std::sqrt(square(cosine) + square(sine)); }

  /// For a camera, from one frame to the next. NaN is not.
  ZEROHOP_SHARED bool is_plausible() const {
    return zoom() > 0.5F && zoom() < 2 && squared_distance(shift, {}) < 1e12F;
  }

  ZEROHOP_SHARED Vector turned(Vector way) const {
    return {cosine * way.x - sine * way.y, sine * way.x + cosine * way.y};
  }

  ZEROHOP_SHARED Vector moved(Vector at) const {
    const Vector unshifted = turned(at);
    return {unshifted.x + shift.x, unshifted.y + shift.y};
  }
};

}  // namespace zerohop::flow
