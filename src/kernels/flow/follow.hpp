#pragma once

#include "kernels/flow/window.hpp"
#include "zerohop/motion_nodes.hpp"

// Pyramidal Lucas-Kanade: each level refines, by Newton's method, the shift of the one above it.

namespace zerohop::flow {

using nodes::PointStatus;

/// A row of a stream's state.
struct Feature {
  /// In the first plane's pixels.
  Point at;
  /// 0 when the row is free.
  int id = 0;
};

/// A frame's results.
struct PointRows {
  Point* points = nullptr;
  Point* previous = nullptr;
  PointStatus* status = nullptr;
  float* residuals = nullptr;
  int* ids = nullptr;

  ZEROHOP_SHARED void set(int row, PointStatus state, int id, Point from, Point to,
                          float residual) const {
    points[row] = to;
    previous[row] = from;
    status[row] = state;
    residuals[row] = residual;
    ids[row] = id;
  }
};

ZEROHOP_SHARED bool is_near(const Plane& plane, Point at, float reach) {
  return at.x >= -reach && at.y >= -reach && at.x < plane.size.width - 1 + reach &&
         at.y < plane.size.height - 1 + reach;
}

/// Improves `shift`. False if the window has no texture to go by, or has left the plane.
template <class AnyWindow>
ZEROHOP_SHARED bool refine(AnyWindow& window, const Plane& before, const Plane& now, Point from,
                           Vector& shift) {
  constexpr int kMostSteps = 30;
  constexpr float kLeastStep = 0.01F;
  /// The mean square of the slope in the flattest direction, in grey levels a pixel.
  constexpr float kLeastTexture = 0.1F;
  constexpr float kFurthestOutside = 8;

  const int radius = window.side / 2;
  const Sums slopes = window.learn(Tap::around(before, from, radius + 1));
  const auto xx = static_cast<float>(slopes[0]);
  const auto xy = static_cast<float>(slopes[1]);
  const auto yy = static_cast<float>(slopes[2]);
  const float flattest = (xx + yy - std::sqrt(square(xx - yy) + 4 * square(xy))) / 2;
  const float determinant = xx * yy - xy * xy;
  if (flattest < kLeastTexture * square(kStepsOfALevel * window.side) || determinant <= 0) {
    return false;
  }

  Vector last;
  for (int count = 0; count < kMostSteps; ++count) {
    const Point at{from.x + shift.x, from.y + shift.y};
    if (!is_near(now, at, kFurthestOutside)) {
      return false;
    }
    const Sums changes = window.compare(Tap::around(now, at, radius));
    const auto x = static_cast<float>(changes[0]);
    const auto y = static_cast<float>(changes[1]);
    const Vector step{(xy * y - yy * x) / determinant, (xy * x - xx * y) / determinant};
    // One that undoes the last has the answer half way.
    const bool swings =
        count > 0 && squared_distance(step, {-last.x, -last.y}) < square(kLeastStep);
    const float share = swings ? 0.5F : 1.0F;
    shift = {shift.x + share * step.x, shift.y + share * step.y};
    if (swings || squared_distance(step, {}) <= square(kLeastStep)) {
      break;
    }
    last = step;
  }
  return true;
}

struct Followed {
  Point to;
  float residual = 0;
  bool is_found = false;
};

struct FollowPoints {
  /// A cell is a point.
  Grid grid;
  /// It has no levels where the stream starts afresh, and `features` holds nothing yet.
  Pyramid before;
  Pyramid now;
  int side = 0;
  float max_residual = 0;
  Feature* features = nullptr;
  ToSource to_source;
  PointRows rows;

  ZEROHOP_SHARED Feature feature_in(int row) const {
    return before.count > 0 ? features[row] : Feature();
  }

  template <class AnyWindow>
  ZEROHOP_SHARED Followed follow(AnyWindow& window, const Feature& feature) const {
    if (feature.id == 0) {
      return {};
    }
    const Point from = feature.at;
    Vector shift;
    bool is_found = false;
    for (int level = now.count - 1; level >= 0; --level) {
      const auto size = static_cast<float>(1 << level);
      shift = {2 * shift.x, 2 * shift.y};
      is_found = refine(window, before.levels[level], now.levels[level],
                        {from.x / size, from.y / size}, shift);
    }
    const Point to{from.x + shift.x, from.y + shift.y};
    if (!is_found || !is_near(now.levels[0], to, 0.5F)) {
      return {from};
    }
    const Sums changes = window.compare(Tap::around(now.levels[0], to, side / 2));
    const float residual = static_cast<float>(changes[2]) / (kStepsOfALevel * side * side);
    return {to, residual, residual <= max_residual};
  }

  ZEROHOP_SHARED void store(int row, const Feature& feature, const Followed& result) const {
    features[row] = result.is_found ? Feature{result.to, feature.id} : Feature();
    if (feature.id == 0) {
      rows.set(row, PointStatus::Empty, 0, {}, {}, 0);
    } else {
      rows.set(row, result.is_found ? PointStatus::Tracked : PointStatus::Lost, feature.id,
               to_source(feature.at), to_source(result.to), result.residual);
    }
  }
};

}  // namespace zerohop::flow
