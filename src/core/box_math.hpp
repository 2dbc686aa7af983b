#pragma once

#include <array>
#include <cmath>

#include "core/arithmetic.hpp"
#include "zerohop/geometry.hpp"

namespace zerohop {

// Unlike std::min and std::max these take values, so device code can pass them constants.
template <class T>
ZEROHOP_SHARED T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
ZEROHOP_SHARED T greater(T a, T b) {
  return a < b ? b : a;
}

/// NaN becomes `least`.
template <class T>
ZEROHOP_SHARED T within(T value, T least, T most) {
  return lesser(greater(least, value), most);
}

ZEROHOP_SHARED float square(float value) {
  return value * value;
}

struct Vector {
  float x = 0;
  float y = 0;
};

ZEROHOP_SHARED float squared_distance(Vector a, Vector b) {
  return square(a.x - b.x) + square(a.y - b.y);
}

ZEROHOP_SHARED Vector centre_of(const Box& box) {
  return {(box.x1 + box.x2) / 2, (box.y1 + box.y2) / 2};
}

ZEROHOP_SHARED float area_of(const Box& box) {
  return greater(box.width(), 0.0F) * greater(box.height(), 0.0F);
}

ZEROHOP_SHARED Box whole(Size frame) {
  return {0, 0, static_cast<float>(frame.width), static_cast<float>(frame.height)};
}

ZEROHOP_SHARED Box intersection(const Box& a, const Box& b) {
  return {greater(a.x1, b.x1), greater(a.y1, b.y1), lesser(a.x2, b.x2), lesser(a.y2, b.y2)};
}

ZEROHOP_SHARED Box hull(const Box& a, const Box& b) {
  return {lesser(a.x1, b.x1), lesser(a.y1, b.y1), greater(a.x2, b.x2), greater(a.y2, b.y2)};
}

ZEROHOP_SHARED Box widened(const Box& box, Vector by) {
  return {box.x1 - by.x, box.y1 - by.y, box.x2 + by.x, box.y2 + by.y};
}

ZEROHOP_SHARED Box box_at(Point point) {
  return {point.x, point.y, point.x, point.y};
}

ZEROHOP_SHARED std::array<Point, 4> corners_of(const RotatedBox& box) {
  const float cosine = std::cos(box.angle) / 2;
  const float sine = std::sin(box.angle) / 2;
  const auto corner = [&](float along, float across) -> Point {
    return {box.centre.x + along * cosine - across * sine,
            box.centre.y + along * sine + across * cosine};
  };
  return {corner(box.width, box.height), corner(box.width, -box.height),
          corner(-box.width, -box.height), corner(-box.width, box.height)};
}

ZEROHOP_SHARED Box hull(const RotatedBox& box) {
  const std::array<Point, 4> corners = corners_of(box);
  return hull(hull(box_at(corners[0]), box_at(corners[1])),
              hull(box_at(corners[2]), box_at(corners[3])));
}

/// Most pairs of boxes are apart, and this is the quick way to find that out.
ZEROHOP_SHARED bool apart(const Box& a, const Box& b) {
  const Box shared = intersection(a, b);
  return lesser(shared.width(), shared.height()) <= 0;
}

/// Intersection over union.
ZEROHOP_SHARED float overlap(const Box& a, const Box& b) {
  if (apart(a, b)) {
    return 0;
  }
  const float shared = area_of(intersection(a, b));
  return shared / (area_of(a) + area_of(b) - shared);
}

/// False for NaN, and for boxes so small or so far away that their areas would not fit a float.
ZEROHOP_SHARED bool is_sound(const Box& box) {
  constexpr float kFarthest = 1e7F;
  constexpr float kThinnest = 1e-3F;
  return box.x1 > -kFarthest && box.y1 > -kFarthest && box.x2 < kFarthest && box.y2 < kFarthest &&
         box.width() > kThinnest && box.height() > kThinnest;
}

}  // namespace zerohop
