#pragma once

#include "core/box_math.hpp"
#include "core/detail_list.hpp"
#include "core/object_list.hpp"
#include "kernels/pixels/placement.hpp"

namespace zerohop {

/// Takes positions in a network's input back into the frame.
struct Mapping {
  /// Where the image lay in the input.
  Placement placement;
  /// What the image showed of the frame, and the frame's size.
  Box region;
  Size frame;

  /// The frame's pixels for each of the input's.
  ZEROHOP_SHARED Vector scale() const {
    return {region.width() / static_cast<float>(placement.size.width),
            region.height() / static_cast<float>(placement.size.height)};
  }

  ZEROHOP_SHARED Point back(Point point) const {
    return {region.x1 + (point.x - static_cast<float>(placement.left)) * scale().x,
            region.y1 + (point.y - static_cast<float>(placement.top)) * scale().y};
  }

  /// To the region, and to the frame.
  ZEROHOP_SHARED Point clipped(Point point) const {
    const Box bounds = whole(frame);
    return {within(within(point.x, region.x1, region.x2), 0.0F, bounds.x2),
            within(within(point.y, region.y1, region.y2), 0.0F, bounds.y2)};
  }

  ZEROHOP_SHARED Box back_and_clipped(const Box& box) const {
    const Point first = clipped(back({box.x1, box.y1}));
    const Point last = clipped(back({box.x2, box.y2}));
    return {first.x, first.y, last.x, last.y};
  }

  /// Its sides keep their right angle, which is exact where the image kept its aspect.
  ZEROHOP_SHARED RotatedBox back_turned(const RotatedBox& box) const {
    const float along = square(std::cos(box.angle));
    const auto stretch = [&](float share) {
      return std::sqrt(share * square(scale().x) + (1 - share) * square(scale().y));
    };
    return {back(box.centre), box.width * stretch(along), box.height * stretch(1 - along),
            box.angle};
  }
};

/// Where the results of one item of a batch go.
struct ResultJob {
  Mapping mapping;
  ObjectList objects;
  DetailList details;
};

}  // namespace zerohop
