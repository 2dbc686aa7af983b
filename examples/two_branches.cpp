// Runs a detector on five frames a second, and gives every frame its latest objects.

#include <iostream>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  if (count != 3) {
    std::cerr << "usage: two_branches VIDEO MODEL.onnx\n";
    return 2;
  }
  namespace nodes = zerohop::nodes;
  zerohop::Graph slow_branch;
  slow_branch.add(nodes::VideoRate{.max_fps = 5}).add(zerohop::Model(arguments[2]).graph());

  zerohop::Graph graph;
  graph.add("video", nodes::VideoInput(arguments[1]))
      .add("both", nodes::Join{.by = nodes::JoinBy::Time, .max_age = 1})
      .add(nodes::Output())
      .insert("slow", slow_branch)
      .connect("video", "slow")
      .connect("slow", "both");
  std::cerr << graph.describe();

  for (const zerohop::Sample& frame : graph.build()) {
    std::cout << "frame " << frame.frame() << ": " << frame.objects().size() << " objects\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
