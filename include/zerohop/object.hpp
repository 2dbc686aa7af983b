#pragma once

#include "zerohop/geometry.hpp"

namespace zerohop {

/// One thing found in a frame.
struct Object {
  /// In pixels of the upright source image.
  Box box;
  float score = 0;
  int class_id = 0;
  /// Counted from 1 within each stream. 0 means that the object is not tracked.
  int track = 0;
  /// The detector missed the object in this frame, and the box is the tracker's estimate.
  bool predicted = false;
  /// What Sample::details finds its mask, keypoints and the like by, in the sample that it came in.
  int details = 0;

  friend constexpr bool operator==(const Object&, const Object&) = default;
};

}  // namespace zerohop
