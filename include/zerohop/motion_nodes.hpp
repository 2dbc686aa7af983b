#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "zerohop/node.hpp"

// The built-in nodes that find and follow points in the picture. Each runs on the run's device, and
// gives tensors with a row for each of `max_points`. Points are in pixels of the source, where the
// middle of the first pixel is (0.5, 0.5).

namespace zerohop::nodes {

/// Lays a grid over each image, and finds the strongest FAST-9 corner in each cell. It gives
/// `corners`, float32 [N, 2], and `corner_scores`, float32 [N]. A row with no corner is all 0.
struct FindCorners {
  static constexpr std::string_view kType = "find_corners";

  /// The most cells.
  int max_points = 1000;
  /// In grey levels.
  int threshold = 20;

  std::unique_ptr<Node> make() const;
};

enum class PointStatus : std::uint8_t {
  /// The row holds no point, and is all 0.
  Empty,
  /// It was followed from the frame before.
  Tracked,
  /// It was found in this frame.
  New,
  /// It could not be followed into this frame. From the next on, its row may hold another.
  Lost,
};

/// Follows corners from frame to frame by pyramidal Lucas-Kanade, and adds new ones as they are
/// lost. A point keeps its row. It gives:
///
///     points, previous_points  float32 [N, 2]  in this frame, and in the one before
///     point_status             uint8 [N]       a PointStatus
///     point_residuals          float32 [N]     the two windows' mean difference, in grey levels
///     point_ids                int32 [N]       counted from 1 within each stream
struct TrackPoints {
  static constexpr std::string_view kType = "track_points";

  int max_points = 1000;
  /// For new corners, in grey levels.
  int threshold = 20;
  /// The side of the square that is compared: an odd number of pixels, from 5 to 29.
  int window = 21;
  /// The image and its halvings. Each one more doubles the motion that can be followed.
  int levels = 5;
  /// A point whose residual is greater is lost.
  float max_residual = 20;

  std::unique_ptr<Node> make() const;
};

/// Finds the shift, turn and zoom that most of a TrackPoints node's points share. It gives
/// `camera_motion`, float32 [2, 3], which maps the frame before onto this one, and
/// `camera_inliers`, int32 [1], the points that agree. Where too few do, there is no motion.
///
/// A Track node after it moves its tracks with the picture.
struct CameraMotion {
  static constexpr std::string_view kType = "camera_motion";

  /// How far a point may lie from where the motion puts it, as a share of the frame's longer side.
  float tolerance = 0.002F;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
