#pragma once

namespace zerohop {

/// How objects are followed from frame to frame.
struct TrackOptions {
  /// Detections from this score up to the detector's confidence continue tracks but start none.
  float weakest_score = 0.1F;
  /// The most tracks that one stream holds at a time, lost ones included.
  int max_tracks = 1024;
};

}  // namespace zerohop
