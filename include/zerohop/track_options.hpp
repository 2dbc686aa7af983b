#pragma once

namespace zerohop {

/// How objects are followed from frame to frame.
struct TrackOptions {
  /// Detections from this score up to the detector's confidence continue tracks but start none.
  float weakest_score = 0.1F;
  /// The most tracks that one stream holds at a time, lost ones included.
  int max_tracks = 1024;
  /// How long an object may go unseen and still get its ID back.
  float max_lost_seconds = 1.5F;
  /// How long after its last confident detection an unseen object is still reported, marked as
  /// predicted. 0 reports none.
  float max_predicted_seconds = 0.25F;
  /// For scenes that move as one, such as a conveyor: leaves out objects whose velocity differs
  /// from the scene's by more than this many of their own sizes a second. 0 keeps them all.
  float max_stray_speed = 0;
};

}  // namespace zerohop
