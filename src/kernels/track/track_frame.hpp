#pragma once

#include <cstring>

#include "kernels/track/detections.hpp"
#include "kernels/track/matching.hpp"
#include "kernels/track/scene_motion.hpp"

// The life of tracks through one frame. `track_frame`, at the end, lists the steps.

namespace zerohop::track {

/// Moves every track to the frame's time and size.
template <class Team>
ZEROHOP_SHARED void predict(Team& team, const Frame& frame, float step, Size last_size) {
  const Box last = whole(last_size);
  const bool resized = last != frame.bounds && is_sound(last) && is_sound(frame.bounds);
  team.for_each(frame.track_count, [&](int t) {
    Track& track = frame.tracks[t];
    if (resized) {
      const Vector by{frame.bounds.x2 / last.x2, frame.bounds.y2 / last.y2};
      const Box seen = track.seen;
      track.motion.x.scale(by.x);
      track.motion.y.scale(by.y);
      track.seen = {seen.x1 * by.x, seen.y1 * by.y, seen.x2 * by.x, seen.y2 * by.y};
    }
    track.motion.advance(lesser(step, kLongestStep));
    track.unseen += step;
    track.doubted += step;
  });
}

/// A track that was in the last frame gets its chance in this one, however late this one comes.
ZEROHOP_SHARED bool is_dead(const Track& track, const TrackOptions& options) {
  return !is_sound(track.motion.box()) ||
         (track.missed && (track.id == 0 || track.unseen > options.max_lost_seconds));
}

/// Fills the places of dead tracks with the last living ones.
template <class Team>
ZEROHOP_SHARED void remove_dead(Team& team, Frame& frame) {
  const auto dead = [&](int t) { return is_dead(frame.tracks[t], frame.options); };
  const int living = team.select(frame.track_count, frame.list, [&](int t) { return !dead(t); });
  if (living < frame.track_count) {
    const int holes = team.select(living, frame.second_list, dead);
    team.for_each(holes, [&](int i) {
      frame.tracks[frame.second_list[i]] = frame.tracks[frame.list[living - holes + i]];
    });
    frame.track_count = living;
  }
}

/// How far a detection that reaches the confidence goes towards confirming a track.
ZEROHOP_SHARED float evidence_in(const Detection& detection, float confidence) {
  const float lead = detection.score >= 1 ? 1 : (detection.score - confidence) / (1 - confidence);
  const float evidence = kLeastEvidence + (kMostEvidence - kLeastEvidence) * square(lead);
  return detection.standing == Standing::Strong ? evidence : evidence * kShadowEvidence;
}

ZEROHOP_SHARED void note_sighting(Track& track, const Detection& detection, float confidence) {
  track.classes.add(detection.class_id, certainty_of(detection.score));
  track.seen = detection.box;
  track.score = detection.score;
  track.details = detection.details;
  track.unseen = 0;
  track.missed = false;
  if (detection.standing != Standing::Weak) {
    track.doubted = 0;
    track.evidence += evidence_in(detection, confidence);
  }
}

template <class Team>
ZEROHOP_SHARED void update(Team& team, const Frame& frame) {
  team.for_each(frame.track_count, [&](int t) {
    Track& track = frame.tracks[t];
    if (frame.claims[t] == 0) {
      track.missed = true;
      return;
    }
    const Detection detection = frame.detections[index_in(frame.claims[t])];
    track.motion.observe(detection.box, detection.score, frame.bounds);
    note_sighting(track, detection, frame.confidence);
  });
}

/// Starts a track for each confident detection that has none. Returns how many found no room.
template <class Team>
ZEROHOP_SHARED int start_tracks(Team& team, Frame& frame) {
  const int candidates = team.select(frame.detection_count, frame.list, [&](int d) {
    return frame.detections[d].standing < Standing::Weak && !holds_a_track(frame, d);
  });
  const int started = lesser(candidates, frame.options.max_tracks - frame.track_count);
  team.for_each(started, [&](int i) {
    const Detection detection = frame.detections[frame.list[i]];
    Track& track = frame.tracks[frame.track_count + i];
    track = {.motion = Motion::starting_at(detection.box, detection.score),
             .evidence = frame.first ? 1.0F : 0.0F};
    note_sighting(track, detection, frame.confidence);
  });
  frame.track_count += started;
  return candidates - started;
}

/// Gives IDs to the tracks that have earned one. Returns how many.
template <class Team>
ZEROHOP_SHARED int confirm(Team& team, const Frame& frame, int last_id) {
  const int count = team.select(frame.track_count, frame.list, [&](int t) {
    const Track& track = frame.tracks[t];
    return track.id == 0 && track.evidence >= 1 && !track.missed && !track.stray;
  });
  team.for_each(count, [&](int i) { frame.tracks[frame.list[i]].id = last_id + 1 + i; });
  return count;
}

/// An unseen track is reported for a while, as long as most of it is in the frame.
ZEROHOP_SHARED bool is_reported(const Track& track, const Frame& frame) {
  if (track.id == 0 || track.stray) {
    return false;
  }
  const Box box = track.motion.box();
  return !track.missed ||
         (track.doubted <= frame.options.max_predicted_seconds && !is_dead(track, frame.options) &&
          area_of(intersection(box, frame.bounds)) > area_of(box) / 2);
}

/// How tracks are reported in a frame that they have been matched in.
struct AsTheyAre {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): tracks live in the stream's state.
  ZEROHOP_SHARED const Track& of(const Track& track) const { return track; }
  ZEROHOP_SHARED bool shows(const Track& track, const Frame& frame) const {
    return is_reported(track, frame);
  }
};

/// And in one that no detector looked at, `seconds` after the last that one did.
struct CarriedOn {
  float seconds = 0;

  ZEROHOP_SHARED Track of(Track track) const {
    track.motion.advance(lesser(seconds, kLongestStep));
    track.doubted += seconds;
    track.missed = true;
    return track;
  }

  /// Nothing speaks against a track that was seen then.
  ZEROHOP_SHARED bool shows(const Track& track, const Frame& frame) const {
    const Track later = of(track);
    return is_reported(track.missed ? later : track, frame) &&
           is_sound(later.expected_box(frame.bounds));
  }
};

/// Writes the objects in order of ID. Padding is cleared, so that equal results are equal bytes.
template <class Team, class View>
ZEROHOP_SHARED void report(Team& team, const Frame& frame, const ObjectList& output,
                           const View& view) {
  const int count = team.select(frame.track_count, frame.list,
                                [&](int t) { return view.shows(frame.tracks[t], frame); });
  int* const ids = frame.second_list;
  team.for_each(count, [&](int i) { ids[i] = frame.tracks[frame.list[i]].id; });
  const auto comes_before = [&](int i, int other) -> int { return ids[other] < ids[i]; };
  team.fold_rows(count, count, Sum{}, comes_before, [&](int i, int place) {
    const Track& track = view.of(frame.tracks[frame.list[i]]);
    Object& object = output.items[place];
    memset(static_cast<void*>(&object), 0, sizeof(object));
    object.box = track.missed ? track.expected_box(frame.bounds) : track.seen;
    object.score = track.score;
    object.class_id = track.classes.winner();
    object.track = track.id;
    object.predicted = track.missed;
    object.details = track.missed ? 0 : track.details;
  });
  team.for_each(1, [&](int) {
    memset(static_cast<void*>(output.header), 0, sizeof(ObjectListHeader));
    output.header->count = count;
  });
}

template <class Team>
ZEROHOP_SHARED void track_frame(Team& team, const FrameJob& work, const Tracker::Config& config) {
  const TrackJob& job = work.job;
  Frame frame{StreamMemory(work.memory, config), config.options, whole(job.frame_size),
              greater(0.0F, job.detections.header->confidence), work.first};
  StreamState state = work.first ? StreamState{.time = job.time} : *frame.state;
  frame.track_count = state.track_count;
  if (job.camera_motion != nullptr) {
    move_with_camera(team, frame, job.camera_motion);
  }
  // Such a frame changes no track further, so the others get the results that they would without
  // it.
  if (job.detections.header->is_skipped && !work.first) {
    const float seconds = greater(0.0F, static_cast<float>(job.time - state.time));
    frame.track_count = job.frame_size == state.frame_size ? frame.track_count : 0;
    report(team, frame, job.tracked, CarriedOn{seconds});
    return;
  }
  // When the clock stands still or jumps back, the frames are taken to keep their pace.
  if (const auto step = static_cast<float>(job.time - state.time); step > 0) {
    state.step = step;
  }

  read_detections(team, frame, job.detections);
  predict(team, frame, state.step, state.frame_size);
  remove_dead(team, frame);
  make_forecasts(team, frame);
  follow_camera(team, frame, state.step);
  match(team, frame);
  update(team, frame);
  state.refused += start_tracks(team, frame);
  if (frame.options.max_stray_speed > 0) {
    mark_strays(team, frame);
  }
  state.last_id += confirm(team, frame, state.last_id);
  report(team, frame, job.tracked, AsTheyAre());

  state.time = job.time;
  state.frame_size = job.frame_size;
  state.track_count = frame.track_count;
  team.for_each(1, [&](int) { *frame.state = state; });
}

}  // namespace zerohop::track
