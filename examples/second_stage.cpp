// Prints what a classifier makes of each object that a detector finds, and each mask's area.

#include <iostream>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  if (count != 4) {
    std::cerr << "usage: second_stage INPUT DETECTOR.onnx CLASSIFIER.onnx\n";
    return 2;
  }
  zerohop::Graph graph;
  graph.add(zerohop::nodes::VideoInput(arguments[1]))
      .add(zerohop::Model(arguments[2]).graph())
      .add(zerohop::Model(arguments[3]).second_stage())
      .add(zerohop::nodes::Output());

  for (const zerohop::Sample& frame : graph.build()) {
    for (const zerohop::Object& object : frame.objects()) {
      const zerohop::Details details = frame.details(object);
      std::cout << frame.frame() << ' ' << frame.label(object);
      if (const auto classes = details.classes(); !classes.empty()) {
        std::cout << ", " << classes.front().label;
      }
      if (const auto mask = details.mask()) {
        std::cout << ", " << mask->area() << " pixels";
      }
      std::cout << '\n';
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
