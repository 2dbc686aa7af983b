#pragma once

#include <array>
#include <string>

namespace zerohop {

struct Size {
  int width = 0;
  int height = 0;

  friend constexpr bool operator==(const Size&, const Size&) = default;
};

/// Corners in pixels. The pixel in column x covers [x, x + 1).
struct Box {
  float x1 = 0;
  float y1 = 0;
  float x2 = 0;
  float y2 = 0;

  constexpr float width() const { return x2 - x1; }
  constexpr float height() const { return y2 - y1; }

  friend constexpr bool operator==(const Box&, const Box&) = default;
};

struct Point {
  float x = 0;
  float y = 0;

  friend constexpr bool operator==(const Point&, const Point&) = default;
};

/// A rectangle that is turned about its centre, by `angle` radians from the x axis towards y.
struct RotatedBox {
  Point centre;
  float width = 0;
  float height = 0;
  float angle = 0;

  /// In order around it.
  std::array<Point, 4> corners() const;

  friend constexpr bool operator==(const RotatedBox&, const RotatedBox&) = default;
};

/// Such as `640x384`, and `[10, 20, 80.5, 200]`.
std::string to_string(Size size);
std::string to_string(const Box& box);

}  // namespace zerohop
