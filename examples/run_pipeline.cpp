// Loads a pipeline file, lists all that is wrong with it, or runs it and shows its edges.

#include <iostream>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  if (count != 2) {
    std::cerr << "usage: run_pipeline PIPELINE.json\n";
    return 2;
  }
  const zerohop::Graph graph = zerohop::Graph::load(arguments[1]);
  const std::vector<zerohop::Error> problems = graph.validate();
  for (const zerohop::Error& problem : problems) {
    std::cout << problem.node() << ": " << problem.what() << '\n';
  }
  if (!problems.empty()) {
    return 1;
  }

  zerohop::Run run = graph.build();
  run.wait();
  for (const zerohop::EdgeStats& edge : run.stats().edges) {
    std::cout << edge.from << " -> " << edge.to << ": " << edge.offered << " frames\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
