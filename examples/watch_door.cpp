// Says who crosses a line in a camera's picture, or in a video.
//
//     watch_door rtsp://camera/main yolo11n.onnx

#include <iostream>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  using namespace zerohop;
  if (count != 3) {
    std::cerr << "usage: watch_door CAMERA MODEL\n";
    return 2;
  }
  const Line door{.name = "door", .from = {0.3F, 0}, .to = {0.3F, 1}};

  Graph graph;
  graph.add(nodes::VideoInput(arguments[1]))
      .add(Model(arguments[2]).graph())
      .add(nodes::Track())
      .add(nodes::Count{{.lines = {door}}})
      .add(nodes::Output());

  for (const Sample& frame : graph.build(RunOptions::balanced())) {
    for (const Event& event : frame.events()) {
      std::cout << event.label << (event.direction == Direction::In ? " went in" : " went out")
                << " at " << frame.time() << " s" << '\n'
                << std::flush;
    }
  }
  return 0;
} catch (const zerohop::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
