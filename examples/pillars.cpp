// Sorts KITTI sweeps into pillars, and writes a picture of each from above.

#include <iostream>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  if (count != 3) {
    std::cerr << "usage: pillars SWEEP.bin|FOLDER PICTURES/\n";
    return 2;
  }
  namespace nodes = zerohop::nodes;
  zerohop::Graph graph;
  graph.add(nodes::SweepInput{{arguments[1]}})
      .add(nodes::Voxelize())
      .add(nodes::BirdsEye())
      .add(nodes::WriteImages{arguments[2]})
      .add(nodes::Output());

  for (const zerohop::Sample& sweep : graph.build()) {
    const int* const totals = sweep.tensor("voxel_totals").data<int>();
    std::cout << totals[0] << " pillars; " << totals[1] + totals[2] + totals[3] + totals[4]
              << " of " << sweep.tensor("sweep").shape()[0] << " points dropped\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
