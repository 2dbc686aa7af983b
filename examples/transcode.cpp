// Encodes a video again, as an H.264 elementary stream of 1 Mbit/s with a keyframe every 10 frames.

#include <fstream>
#include <iostream>

#include <zerohop/zerohop.hpp>

int main(int count, char** arguments) try {
  if (count != 3) {
    std::cerr << "usage: transcode VIDEO OUT.h264\n";
    return 2;
  }
  zerohop::Graph graph;
  graph.add(zerohop::nodes::VideoInput(arguments[1]))
      .add(zerohop::nodes::Encode{.bit_rate = 1'000'000, .gop = 10})
      .add(zerohop::nodes::Output());
  zerohop::Run run = graph.build();

  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(arguments[2], std::ios::binary);
  for (const zerohop::Sample& frame : run) {
    const zerohop::Buffer& bytes = frame.packet().data;
    file.write(bytes.as<char>(), static_cast<std::streamsize>(bytes.size()));
  }
  file.close();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
