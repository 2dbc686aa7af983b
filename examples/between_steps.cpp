// Reads a YOLOv8 or YOLO11 network's raw scores, before thresholds and suppression have seen them.

#include <algorithm>
#include <iostream>
#include <string>
#include <variant>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  if (count != 3) {
    std::cerr << "usage: between_steps VIDEO MODEL.onnx\n";
    return 2;
  }
  const zerohop::Model model(arguments[2]);
  const std::string head = model.output_specs()[0].name;

  // The head is [1, 4 + classes, cells]: four rows of boxes, then a row of scores for each class.
  const auto note_best_score = [head](zerohop::Sample& sample) {
    const zerohop::Tensor& rows = sample.tensor(head);
    const float* const first = rows.data<float>();
    const float* const best =
        std::max_element(first + 4 * rows.shape()[2], first + rows.shape().elements());
    sample.set_attribute("best score", double{*best});
  };
  if (model.family() != "yolov8" || model.output_specs()[0].type != zerohop::DataType::Float32) {
    throw std::runtime_error("this example needs a float32 export of YOLOv8 or YOLO11");
  }

  zerohop::Graph graph;
  graph.add(zerohop::nodes::VideoInput(arguments[1]))
      .add(model.preprocess())
      .add(model.inference())
      .add({.name = "best score", .needs_tensors = {head}}, note_best_score)
      .add(model.postprocess())
      .add(zerohop::nodes::Output());

  for (const zerohop::Sample& frame : graph.build()) {
    std::cout << frame.objects().size() << " objects, best score "
              << std::get<double>(frame.attributes().at("best score")) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
