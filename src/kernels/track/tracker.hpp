#pragma once

#include <cstdint>
#include <span>

#include "core/object_list.hpp"
#include "zerohop/geometry.hpp"
#include "zerohop/track_options.hpp"

namespace zerohop {

/// Throws misconfig.option if a field is out of range.
void validate(const TrackOptions& options);

struct TrackJob {
  int stream = 0;
  /// Seconds from the stream's first frame.
  double time = 0;
  Size frame_size;
  /// In any order, weak ones included. Only read.
  ObjectList detections;
  /// Receives the frame's tracked objects, in order of ID. It has room for
  /// TrackOptions::max_tracks.
  ObjectList tracked;
  /// Null, or the 2x3 matrix that maps the stream's frame before onto this one.
  const float* camera_motion = nullptr;
};

/// Follows objects through the frames of many streams. Its state lives on the device.
class Tracker {
 public:
  struct Config {
    TrackOptions options;
    /// The largest capacity of a job's `detections`.
    int max_detections = 0;
  };

  virtual ~Tracker() = default;

  /// Allocates the stream's state. Streams are small numbers, and IDs start at 1 in each.
  virtual void start_stream(int stream) = 0;

  /// One call may hold several frames of a stream; they are tracked in the order given.
  virtual void enqueue(std::span<const TrackJob> jobs) = 0;

  /// Waits for the stream's work, and returns how many objects got no track for lack of room.
  virtual std::int64_t end_stream(int stream) = 0;
};

}  // namespace zerohop
