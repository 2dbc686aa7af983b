// Pushes a cv::Mat through a graph, and takes the result as another. Neither conversion copies.

#include <iostream>

#include <opencv2/imgproc.hpp>
#include <zerohop/opencv.hpp>
#include <zerohop/zerohop.hpp>

namespace nodes = zerohop::nodes;

int main() try {
  cv::Mat picture = cv::Mat::zeros(240, 320, CV_8UC3);
  cv::rectangle(picture, cv::Rect(40, 80, 120, 60), cv::Scalar(0, 0, 255), cv::FILLED);

  zerohop::Graph graph;
  graph.add(nodes::Input())
      .add(nodes::Resize{.size = {160, 160}, .fit = nodes::ResizeFit::Letterbox})
      .add(nodes::ColorConvert{.format = zerohop::PixelFormat::Gray})
      .add(nodes::Output{.images = nodes::Delivery::Loan});

  zerohop::Run run = graph.build();
  run.push(zerohop::opencv::to_image(picture));
  const cv::Mat grey = zerohop::opencv::to_mat(run.pull().sample.image());
  std::cout << cv::boundingRect(grey) << " of " << grey.size() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
