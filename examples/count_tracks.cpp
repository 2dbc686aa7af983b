// Prints how many different objects of each class a video shows.

#include <iostream>
#include <map>
#include <string>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  if (count != 3) {
    std::cerr << "usage: count_tracks VIDEO MODEL.onnx\n";
    return 2;
  }
  const zerohop::Model model(arguments[2]);
  zerohop::Graph graph;
  graph.add(zerohop::nodes::VideoInput(arguments[1]))
      .add(model.graph())
      .add(zerohop::nodes::Track())
      .add(zerohop::nodes::Output());

  std::map<int, std::string> label_of_track;
  for (const zerohop::Sample& frame : graph.build()) {
    for (const zerohop::Object& object : frame.objects()) {
      label_of_track[object.track] = frame.label(object);
    }
  }

  std::map<std::string, int> tracks_by_label;
  for (const auto& [track, label] : label_of_track) {
    ++tracks_by_label[label];
  }
  for (const auto& [label, tracks] : tracks_by_label) {
    std::cout << label << ": " << tracks << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
