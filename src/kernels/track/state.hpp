#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/team/team.hpp"
#include "kernels/track/class_votes.hpp"
#include "kernels/track/motion.hpp"
#include "kernels/track/tracker.hpp"

namespace zerohop::track {

constexpr int kNone = -1;

struct Track {
  Motion motion;
  ClassVotes classes;
  /// The last detection.
  Box seen;
  float score = 0;
  int details = 0;
  /// Seconds since the last detection.
  float unseen = 0;
  /// Seconds since the last detection that reached the confidence.
  float doubted = 0;
  /// The track is confirmed when this reaches 1.
  float evidence = 0;
  /// 0 until the track is confirmed.
  int id = 0;
  bool missed = false;
  bool stray = false;

  /// Where a detector would report the track. One that clips its boxes clips this one too.
  ZEROHOP_SHARED Box expected_box(const Box& bounds) const {
    return intersection(motion.box(), hull(bounds, seen));
  }
};

/// What matching needs of a track, packed because every detection reads every one.
struct alignas(16) Forecast {
  Box box;
  int class_id = 0;
  bool missed = false;
  bool confirmed = false;
};

/// What a detection may do. Each standing may do less than the one before.
enum class Standing : std::uint8_t {
  Strong,
  /// It lies within a much better detection, and is more often a part of that than an object.
  /// It is matched as a weak one, and is slow to confirm a track.
  Overshadowed,
  /// Under the confidence: it only continues a track of the last frame that it fits closely.
  Weak,
  /// A second report of an object, under another class. It does nothing.
  Twin,
};

struct alignas(16) Detection {
  Box box;
  float score = 0;
  int class_id = 0;
  /// The track that it has claimed.
  int track = kNone;
  int details = 0;
  Standing standing = Standing::Strong;
  /// It has no more claims to make.
  bool resigned = false;
};

/// One track's view of how the scene moves.
struct alignas(16) Witness {
  Vector motion;
  /// The square of the distance within which another motion agrees with this one.
  float tolerance = 0;
  bool heard = false;
  /// It stayed where it was expected, while the others shifted.
  bool unmoved = false;
};

/// What the witnesses agree on.
struct Verdict {
  Rank favourite = 0;
  Vector motion;
};

struct StreamState {
  double time = 0;
  /// The last sound interval between two frames.
  float step = kUsualStep;
  Size frame_size;
  int track_count = 0;
  int last_id = 0;
  std::int64_t refused = 0;
};

/// Where the parts of a stream's block of device memory lie.
struct StreamMemory {
  StreamState* state = nullptr;
  Track* tracks = nullptr;

  // The rest is scratch that lasts for one frame.
  Forecast* forecasts = nullptr;
  /// The best claim on each track.
  Rank* claims = nullptr;
  /// One for each track.
  Witness* witnesses = nullptr;
  Verdict* verdict = nullptr;
  Detection* detections = nullptr;
  /// Each detection's next claim.
  Rank* offers = nullptr;
  /// Lists of tracks or of detections.
  int* list = nullptr;
  int* second_list = nullptr;

  std::size_t bytes = 0;

  /// With a null `block`, only `bytes` is of use.
  ZEROHOP_SHARED StreamMemory(std::byte* block, const Tracker::Config& config) {
    const int most_tracks = config.options.max_tracks;
    const int longest_list = greater(most_tracks, config.max_detections);
    place(state, 1, block);
    place(tracks, most_tracks, block);
    place(forecasts, most_tracks, block);
    place(claims, most_tracks, block);
    place(witnesses, most_tracks, block);
    place(verdict, 1, block);
    place(detections, config.max_detections, block);
    place(offers, config.max_detections, block);
    place(list, longest_list, block);
    place(second_list, longest_list, block);
  }

 private:
  template <class T>
  ZEROHOP_SHARED void place(T*& part, int count, std::byte* block) {
    part = block == nullptr ? nullptr : reinterpret_cast<T*>(block + bytes);
    bytes += round_up<std::size_t>(count * sizeof(T), alignof(Forecast));
  }
};

/// A TrackJob as a kernel takes it.
struct FrameJob {
  TrackJob job;
  std::byte* memory = nullptr;
  /// The stream's first frame, before which `memory` holds nothing.
  bool first = false;
};

/// What the steps of one frame share. Each thread of a team has its own, equal, copy.
struct Frame : StreamMemory {
  TrackOptions options;
  Box bounds;
  float confidence = 0;
  bool first = false;
  int track_count = 0;
  int detection_count = 0;
};

}  // namespace zerohop::track
