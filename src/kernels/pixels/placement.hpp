#pragma once

#include "core/arithmetic.hpp"
#include "zerohop/geometry.hpp"

namespace zerohop {

/// How an image is fitted into a frame of another shape.
enum class Fit {
  /// Aspect kept, size rounded to the nearest, centred. The odd pixel of padding goes last.
  Centred,
  /// Aspect kept, size rounded down, in the top left corner.
  Corner,
  Stretch,
  /// Aspect kept, size rounded down, and just large enough to fill the frame, which shows its
  /// middle. The odd pixel is cut off last.
  Crop,
  /// The same, but an even number of pixels is cut off first where there is an odd one.
  EvenCrop,
};

/// The rectangle of a frame that a resized image covers.
struct Placement {
  int left = 0;
  int top = 0;
  Size size;

  /// Where there is no padding, the image fills a frame that is larger by 1 / `shown`, and so shows
  /// less.
  static Placement of(Size image, Size frame, Fit fit, float shown = 1);
  /// Aspect kept, centred, and just large enough to fill the frame, beyond which it then reaches.
  static Placement filling(Size image, Size frame);

  ZEROHOP_SHARED bool covers(int x, int y) const {
    return x >= left && x < left + size.width && y >= top && y < top + size.height;
  }
};

}  // namespace zerohop
