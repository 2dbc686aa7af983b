#pragma once

#include <cmath>

#include "core/box_math.hpp"

// Rotated boxes overlap as Gaussians of the same spread do: ProbIoU, after Llerena et al., which is
// what their models are trained and scored with.

namespace zerohop {

/// The covariance of the points of a box.
struct Spread {
  float xx = 0;
  float yy = 0;
  float xy = 0;

  ZEROHOP_SHARED static Spread of(const RotatedBox& box) {
    const float along = square(box.width) / 12;
    const float across = square(box.height) / 12;
    const float cosine = std::cos(box.angle);
    const float sine = std::sin(box.angle);
    return {along * square(cosine) + across * square(sine),
            along * square(sine) + across * square(cosine), (along - across) * cosine * sine};
  }

  ZEROHOP_SHARED float determinant() const { return greater(xx * yy - square(xy), 0.0F); }
};

ZEROHOP_SHARED RotatedBox turned(const Box& box, float angle) {
  const Vector centre = centre_of(box);
  return {{centre.x, centre.y}, box.width(), box.height(), angle};
}

/// One less the Hellinger distance, for centres that lie `apart`.
ZEROHOP_SHARED float gaussian_overlap(const Spread& a, const Spread& b, Vector apart) {
  constexpr float kTiny = 1e-7F;
  const Spread sum{a.xx + b.xx, a.yy + b.yy, a.xy + b.xy};
  const float determinant = sum.determinant() + kTiny;
  const float of_centres =
      (sum.xx * square(apart.y) + sum.yy * square(apart.x) - 2 * sum.xy * apart.x * apart.y) /
      (4 * determinant);
  const float of_shapes =
      std::log(determinant / (4 * std::sqrt(a.determinant() * b.determinant()) + kTiny)) / 2;
  return 1 - std::sqrt(1 - std::exp(-greater(of_centres + of_shapes, kTiny)));
}

}  // namespace zerohop
