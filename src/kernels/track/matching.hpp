#pragma once

#include "kernels/track/state.hpp"

// Decides which detection continues which track.

namespace zerohop::track {

/// Orders by `merit`, which is from 0 to 255, and then prefers the lower index.
ZEROHOP_SHARED Rank rank_of(float merit, int index) {
  const auto level = static_cast<std::uint32_t>(merit * (1 << 24));
  return Rank{level} << 32 | ~static_cast<std::uint32_t>(index);
}

ZEROHOP_SHARED int index_in(Rank rank) {
  return static_cast<int>(~static_cast<std::uint32_t>(rank));
}

ZEROHOP_SHARED Rank with_index(Rank rank, int index) {
  return rank >> 32 << 32 | ~static_cast<std::uint32_t>(index);
}

/// Whether detection `a` comes before `b` when only one of them may stay.
ZEROHOP_SHARED bool outscores(const Frame& frame, int a, int b) {
  const float difference = frame.detections[a].score - frame.detections[b].score;
  return difference > 0 || (difference == 0 && a < b);
}

/// Copies the usable detections into the frame. Of an object that is reported under two classes,
/// only the better report may claim a track or start one.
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
                           .weak = object.score < frame.confidence};
  });

  const auto is_better_twin = [&](int d, int other) -> int {
    const Detection& a = frame.detections[d];
    const Detection& b = frame.detections[other];
    return a.class_id != b.class_id && overlap(a.box, b.box) > kTwinOverlap &&
           outscores(frame, other, d);
  };
  team.fold_rows(count, count, Sum{}, is_better_twin, [&](int d, int twins) {
    if (twins > 0) {
      frame.detections[d].resigned = true;
      frame.detections[d].weak = true;
    }
  });
}

/// Where a detector would report the track. One that clips its boxes clips this one too.
ZEROHOP_SHARED Box expected_box(const Track& track, const Box& bounds) {
  return intersection(track.motion.box(), hull(bounds, track.seen));
}

ZEROHOP_SHARED Forecast forecast_of(const Track& track, const Box& bounds) {
  return {.box = expected_box(track, bounds),
          .class_id = track.classes.winner(),
          .least_overlap = track.missed ? kLeastOverlapAfterMiss : kLeastOverlap,
          .cost = track.id == 0 ? kUnconfirmedCost : 0,
          .score = track.score};
}

/// How well a detection suits a track, or 0. Any strong detection comes before any weak one.
ZEROHOP_SHARED float merit_of(const Detection& detection, const Forecast& forecast) {
  constexpr float kWeakBase = 4;
  constexpr float kStrongBase = 8;
  const float fit = overlap(detection.box, forecast.box);
  if (!(fit >= forecast.least_overlap)) {
    return 0;
  }
  const bool other_class = detection.class_id != forecast.class_id;
  if ((detection.weak && fit < kLeastOverlapWhenWeak) ||
      (other_class && fit < kLeastOverlapAcrossClasses)) {
    return 0;
  }
  return (detection.weak ? kWeakBase : kStrongBase) + fit +
         kScoreWeight * lesser(detection.score, 1.0F) - forecast.cost -
         (other_class ? kOtherClassCost : 0);
}

ZEROHOP_SHARED bool holds_a_track(const Frame& frame, int detection) {
  const int track = frame.detections[detection].track;
  return track != kNone && index_in(frame.claims[track]) == detection;
}

/// Every free detection claims the best track that it can win, and those that lose claim again.
/// This settles on the pairs that taking the best remaining pair, one at a time, would give.
template <class Team>
ZEROHOP_SHARED void match(Team& team, const Frame& frame) {
  const auto is_free = [&](int d) {
    return !frame.detections[d].resigned && !holds_a_track(frame, d);
  };
  const auto winning_offer = [&](int row, int t) -> Rank {
    const int d = frame.list[row];
    const float merit = merit_of(frame.detections[d], frame.forecasts[t]);
    return merit > 0 && rank_of(merit, d) > frame.claims[t] ? rank_of(merit, t) : 0;
  };
  while (const int free_count = team.select(frame.detection_count, frame.list, is_free)) {
    team.fold_rows(free_count, frame.track_count, Highest{}, winning_offer,
                   [&](int row, Rank best) { frame.offers[row] = best; });
    team.for_each(free_count, [&](int row) {
      const int d = frame.list[row];
      const Rank offer = frame.offers[row];
      if (offer == 0) {
        frame.detections[d].resigned = true;
      } else {
        frame.detections[d].track = index_in(offer);
        team.raise(frame.claims[index_in(offer)], with_index(offer, d));
      }
    });
  }
}

}  // namespace zerohop::track
