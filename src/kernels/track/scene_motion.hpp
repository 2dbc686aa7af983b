#pragma once

#include "kernels/track/matching.hpp"

// What the tracks have in common: the camera's motion, or the flow of the scene.

namespace zerohop::track {

/// The median on each axis of the first `count` of the frame's samples. There is at least one.
template <class Team>
ZEROHOP_SHARED Vector median_of_samples(Team& team, const Frame& frame, int count) {
  // The places on the two axes are counted in the two halves of one integer.
  const auto comes_before = [&](int i, int other) {
    const Vector a = frame.samples[other];
    const Vector b = frame.samples[i];
    const std::uint64_t on_x = other < i ? a.x <= b.x : a.x < b.x;
    const std::uint64_t on_y = other < i ? a.y <= b.y : a.y < b.y;
    return on_x << 32 | on_y;
  };
  team.fold_rows(count, count, Sum{}, comes_before, [&](int i, std::uint64_t places) {
    if (static_cast<int>(places >> 32) == count / 2) {
      frame.median->x = frame.samples[i].x;
    }
    if (static_cast<int>(places & 0xFFFFFFFF) == count / 2) {
      frame.median->y = frame.samples[i].y;
    }
  });
  return *frame.median;
}

/// Marks the tracks whose velocity is far from that of the scene.
template <class Team>
ZEROHOP_SHARED void mark_strays(Team& team, const Frame& frame) {
  const int count = team.select(frame.track_count, frame.list, [&](int t) {
    return frame.tracks[t].id != 0 && !frame.tracks[t].missed;
  });
  if (count < kFewestWitnesses) {
    team.for_each(frame.track_count, [&](int t) { frame.tracks[t].stray = false; });
    return;
  }
  team.for_each(count, [&](int i) {
    const Motion& motion = frame.tracks[frame.list[i]].motion;
    frame.samples[i] = {motion.x.speed, motion.y.speed};
  });
  const Vector flow = median_of_samples(team, frame, count);
  team.for_each(frame.track_count, [&](int t) {
    const Motion& motion = frame.tracks[t].motion;
    frame.tracks[t].stray = square(motion.x.speed - flow.x) + square(motion.y.speed - flow.y) >
                            square(frame.options.max_stray_speed) * area_of(motion.box());
  });
}

}  // namespace zerohop::track
