// Turns the first frame of a video, or an image, into the input of an ImageNet classifier.

#include <iostream>
#include <numeric>

#include <zerohop/zerohop.hpp>

namespace nodes = zerohop::nodes;

int main(int count, char** arguments) try {
  if (count != 2) {
    std::cerr << "usage: preprocess VIDEO_OR_IMAGE\n";
    return 2;
  }
  nodes::VideoInput input(arguments[1]);
  input.max_frames = 1;

  zerohop::Graph graph;
  graph.add(input)
      .add(nodes::Resize{.size = {224, 224},
                         .fit = nodes::ResizeFit::Crop,
                         .interpolation = zerohop::Interpolation::Area})
      .add(nodes::Normalize{.mean = {0.485F, 0.456F, 0.406F}, .std = {0.229F, 0.224F, 0.225F}})
      .add(nodes::Output());

  for (const zerohop::Sample& frame : graph.build()) {
    const zerohop::Tensor& tensor = frame.tensor("image");
    const auto* const values = tensor.data<float>();
    const auto elements = tensor.shape().elements();
    std::cout << "shape: " << to_string(tensor.shape()) << '\n'
              << "region: " << to_string(frame.region()) << '\n'
              << "mean: " << std::accumulate(values, values + elements, 0.0) / elements << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
