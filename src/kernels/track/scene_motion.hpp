#pragma once

#include "kernels/flow/similarity.hpp"
#include "kernels/track/state.hpp"

// What the tracks have in common: the camera's motion, and the flow of the scene.

namespace zerohop::track {

/// Moves every track with the picture, by a motion that was measured from its pixels.
template <class Team>
ZEROHOP_SHARED void move_with_camera(Team& team, const Frame& frame, const float* matrix) {
  const flow::Similarity camera = flow::Similarity::read(matrix);
  team.for_each(camera.is_plausible() ? frame.track_count : 0, [&](int t) {
    Track& track = frame.tracks[t];
    Extent& x = track.motion.x;
    Extent& y = track.motion.y;
    const Vector centre = camera.moved({x.centre, y.centre});
    const Vector speed = camera.turned(track.motion.velocity());
    const Vector shift{centre.x - x.centre, centre.y - y.centre};
    const Box seen = track.seen;
    track.seen = {seen.x1 + shift.x, seen.y1 + shift.y, seen.x2 + shift.x, seen.y2 + shift.y};
    x = {centre.x, speed.x, x.length * camera.zoom(), x.growth * camera.zoom()};
    y = {centre.y, speed.y, y.length * camera.zoom(), y.growth * camera.zoom()};
  });
}

/// The median, on each axis, of the motions of some witnesses. There is at least one.
template <class Team>
ZEROHOP_SHARED Vector median_motion(Team& team, const Frame& frame, const int* chosen, int count) {
  // The places on the two axes are counted in the two halves of one integer.
  const auto comes_before = [&](int i, int other) {
    const Vector a = frame.witnesses[chosen[other]].motion;
    const Vector b = frame.witnesses[chosen[i]].motion;
    const std::uint64_t on_x = other < i ? a.x <= b.x : a.x < b.x;
    const std::uint64_t on_y = other < i ? a.y <= b.y : a.y < b.y;
    return on_x << 32 | on_y;
  };
  team.fold_rows(count, count, Sum{}, comes_before, [&](int i, std::uint64_t places) {
    const Vector motion = frame.witnesses[chosen[i]].motion;
    if (static_cast<int>(places >> 32) == count / 2) {
      frame.verdict->motion.x = motion.x;
    }
    if (static_cast<int>(places & 0xFFFFFFFF) == count / 2) {
      frame.verdict->motion.y = motion.y;
    }
  });
  return frame.verdict->motion;
}

/// The motion that most of some witnesses agree with. There is at least one.
template <class Team>
ZEROHOP_SHARED Vector favourite_motion(Team& team, const Frame& frame, const int* chosen,
                                       int count) {
  constexpr float kFullSupport = 256;
  const auto support = [&](int i, int other) {
    const Witness& witness = frame.witnesses[chosen[other]];
    const float distance = squared_distance(witness.motion, frame.witnesses[chosen[i]].motion);
    return distance < witness.tolerance
               ? static_cast<int>(kFullSupport * (1 - distance / witness.tolerance))
               : 0;
  };
  team.fold_rows(count, count, Sum{}, support, [&](int i, int total) {
    team.raise(frame.verdict->favourite, rank_of(total / kFullSupport / count, chosen[i]));
  });
  team.for_each(1, [&](int) {
    frame.verdict->motion = frame.witnesses[index_in(frame.verdict->favourite)].motion;
  });
  return frame.verdict->motion;
}

/// Each of the `count` tracks in the frame's list looks for the detection that is most like it,
/// near to where `shift` would put it, and its witness tells how far away that is. `reach(t)` is
/// the square of how far it looks. Returns how many found one, and lists them in the second list.
template <class Team, class Reach>
ZEROHOP_SHARED int hear_witnesses(Team& team, const Frame& frame, int count, Vector shift,
                                  const Reach& reach) {
  const auto likeness = [&](int row, int d) -> Rank {
    const int t = frame.list[row];
    const Forecast& forecast = frame.forecasts[t];
    const Detection& detection = frame.detections[d];
    const Vector from = centre_of(forecast.box);
    const float distance =
        squared_distance(centre_of(detection.box), {from.x + shift.x, from.y + shift.y});
    if (distance >= reach(t) || detection.standing != Standing::Strong ||
        detection.class_id != forecast.class_id) {
      return 0;
    }
    const float merit =
        1 - distance / reach(t) -
        square((detection.box.height() / forecast.box.height() - 1) / kHeightChange) -
        square((detection.box.width() / forecast.box.width() - 1) / kWidthChange);
    return merit > 0 ? rank_of(merit, d) : 0;
  };
  team.fold_rows(count, frame.detection_count, Highest{}, likeness, [&](int row, Rank best) {
    const int t = frame.list[row];
    Witness& witness = frame.witnesses[t];
    witness.unmoved =
        best == 0 && witness.heard && squared_distance(witness.motion, {}) < witness.tolerance;
    witness.heard = best != 0;
    if (witness.heard) {
      const Vector from = centre_of(frame.forecasts[t].box);
      const Vector to = centre_of(frame.detections[index_in(best)].box);
      witness.motion = {to.x - from.x, to.y - from.y};
    }
  });
  return team.select(frame.track_count, frame.second_list,
                     [&](int t) { return frame.witnesses[t].heard; });
}

/// Finds the shift that the detections share against the forecasts, and moves the tracks by it.
/// A wide search finds it roughly, even when no box overlaps its own; a narrow one measures it.
template <class Team>
ZEROHOP_SHARED void follow_camera(Team& team, const Frame& frame, float step) {
  const int count = team.select(frame.track_count, frame.list, [&](int t) {
    return !frame.tracks[t].missed && frame.tracks[t].score >= frame.confidence;
  });
  if (count < kFewestWitnesses) {
    return;
  }
  team.for_each(frame.track_count, [&](int t) {
    frame.witnesses[t] = {.tolerance = square(kAgreement) * area_of(frame.forecasts[t].box)};
    if (t == 0) {
      *frame.verdict = {};
    }
  });

  const float widest = square(kCameraReach * greater(frame.bounds.x2, frame.bounds.y2));
  int heard = hear_witnesses(team, frame, count, {}, [&](int) { return widest; });
  if (heard < kFewestWitnesses) {
    return;
  }
  const Vector rough = favourite_motion(team, frame, frame.second_list, heard);
  heard = hear_witnesses(team, frame, count, rough,
                         [&](int t) { return frame.witnesses[t].tolerance; });
  if (heard < kFewestWitnesses) {
    return;
  }
  const Vector shift = median_motion(team, frame, frame.second_list, heard);

  team.for_each(frame.track_count, [&](int t) {
    if (!frame.witnesses[t].unmoved) {
      Track& track = frame.tracks[t];
      track.motion.x.follow(shift.x, step);
      track.motion.y.follow(shift.y, step);
      frame.forecasts[t].box = track.expected_box(frame.bounds);
    }
  });
}

/// Marks the tracks whose velocity is far from that of the scene. The scene's is a median, which
/// the strays themselves cannot drag as they would a mean.
template <class Team>
ZEROHOP_SHARED void mark_strays(Team& team, const Frame& frame) {
  team.for_each(frame.track_count, [&](int t) {
    frame.witnesses[t].motion = frame.tracks[t].motion.velocity();
    frame.tracks[t].stray = false;
  });
  const int count = team.select(frame.track_count, frame.list, [&](int t) {
    return frame.tracks[t].id != 0 && !frame.tracks[t].missed;
  });
  if (count < kFewestWitnesses) {
    return;
  }
  const Vector flow = median_motion(team, frame, frame.list, count);
  team.for_each(frame.track_count, [&](int t) {
    const Motion& motion = frame.tracks[t].motion;
    frame.tracks[t].stray = squared_distance(motion.velocity(), flow) >
                            square(frame.options.max_stray_speed) * area_of(motion.box());
  });
}

}  // namespace zerohop::track
