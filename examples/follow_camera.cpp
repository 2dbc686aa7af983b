// Prints how far the picture has moved in each frame of a video.

#include <cstdio>
#include <iostream>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  if (count != 2) {
    std::cerr << "usage: follow_camera VIDEO\n";
    return 2;
  }
  namespace nodes = zerohop::nodes;
  zerohop::Graph graph;
  graph.add(nodes::VideoInput(arguments[1]))
      .add(nodes::TrackPoints())
      .add(nodes::CameraMotion())
      .add(nodes::Output());

  for (const zerohop::Sample& frame : graph.build()) {
    const float* const matrix = frame.tensor("camera_motion").data<float>();
    const int inliers = *frame.tensor("camera_inliers").data<int>();
    std::printf("%.2f right, %.2f down, by %d points\n", matrix[2], matrix[5], inliers);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
