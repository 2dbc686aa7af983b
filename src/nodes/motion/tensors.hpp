#pragma once

// The names of the tensors that pass from one motion node to the next.

namespace zerohop::nodes {

inline constexpr const char* kPoints = "points";
inline constexpr const char* kPreviousPoints = "previous_points";
inline constexpr const char* kPointStatus = "point_status";
inline constexpr const char* kCameraMotion = "camera_motion";

inline constexpr int kMostPoints = 1 << 16;

}  // namespace zerohop::nodes
