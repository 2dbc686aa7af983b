#pragma once

#include "kernels/track/state.hpp"

// Reads a frame's detections, and decides how far to trust each.

namespace zerohop::track {

/// The standing that detection `d` can have at best, given that `other` is there too.
ZEROHOP_SHARED Standing standing_beside(const Frame& frame, int d, int other) {
  const Detection& own = frame.detections[d];
  const Detection& rival = frame.detections[other];
  if (apart(own.box, rival.box)) {
    return Standing::Strong;
  }
  if (own.class_id != rival.class_id) {
    const bool beaten = own.score < rival.score || (own.score == rival.score && other < d);
    return beaten && overlap(own.box, rival.box) > kTwinOverlap ? Standing::Twin : Standing::Strong;
  }
  const bool covered = area_of(intersection(own.box, rival.box)) > kShadowCover * area_of(own.box);
  return covered && own.score < kShadowScore * rival.score ? Standing::Overshadowed
                                                           : Standing::Strong;
}

/// Copies the usable detections into the frame, and gives each its standing.
template <class Team>
ZEROHOP_SHARED void read_detections(Team& team, Frame& frame, const ObjectList& input) {
  const int given = lesser(input.header->count, input.capacity);
  const int count = team.select(given, frame.list, [&](int i) {
    const Object& object = input.items[i];
    return object.score >= frame.options.weakest_score && std::isfinite(object.score) &&
           is_sound(object.box);
  });
  frame.detection_count = count;
  team.for_each(count, [&](int d) {
    const Object& object = input.items[frame.list[d]];
    frame.detections[d] = {.box = object.box,
                           .score = object.score,
                           .class_id = object.class_id,
                           .details = object.details};
  });
  team.fold_rows(
      count, count, Highest{},
      [&](int d, int other) { return static_cast<int>(standing_beside(frame, d, other)); },
      [&](int d, int worst) {
        Detection& detection = frame.detections[d];
        const Standing own = detection.score < frame.confidence ? Standing::Weak : Standing::Strong;
        detection.standing = greater(own, static_cast<Standing>(worst));
      });
}

}  // namespace zerohop::track
