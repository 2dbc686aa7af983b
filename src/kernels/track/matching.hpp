#pragma once

#include "kernels/track/state.hpp"

// Decides which detection continues which track.

namespace zerohop::track {

/// Says where each track is expected, and opens it to claims.
template <class Team>
ZEROHOP_SHARED void make_forecasts(Team& team, const Frame& frame) {
  team.for_each(frame.track_count, [&](int t) {
    const Track& track = frame.tracks[t];
    frame.forecasts[t] = {.box = track.expected_box(frame.bounds),
                          .class_id = track.classes.winner(),
                          .missed = track.missed,
                          .confirmed = track.id != 0};
    frame.claims[t] = 0;
  });
}

/// How well a detection suits a track, or 0. Any strong detection comes before any other.
ZEROHOP_SHARED float merit_of(const Detection& detection, const Forecast& forecast) {
  constexpr float kWeakBase = 4;
  constexpr float kStrongBase = 8;
  const Box seen = detection.box;
  const Box expected = forecast.box;
  const Vector margin{kMargin * expected.width(), kMargin * expected.height()};
  const float fit = overlap(widened(seen, margin), widened(expected, margin));
  if (!(fit >= (forecast.missed ? kLeastOverlapAfterMiss : kLeastOverlap))) {
    return 0;
  }
  const bool strong = detection.standing == Standing::Strong;
  const bool other_class = detection.class_id != forecast.class_id;
  if ((!strong && fit < kLeastOverlapWhenWeak) ||
      (detection.standing == Standing::Weak && forecast.missed) ||
      (other_class && overlap(seen, expected) < kLeastOverlapAcrossClasses)) {
    return 0;
  }
  // Objects that cross are at different distances, which shows in their tops and bottoms.
  const float height_fit = intersection(seen, expected).height() / hull(seen, expected).height();
  return (strong ? kStrongBase : kWeakBase) + fit + kHeightWeight * height_fit +
         kScoreWeight * certainty_of(detection.score) -
         (forecast.confirmed ? 0 : kUnconfirmedCost) - (other_class ? kOtherClassCost : 0);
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
    const Detection& detection = frame.detections[d];
    return detection.standing != Standing::Twin && !detection.resigned && !holds_a_track(frame, d);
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
