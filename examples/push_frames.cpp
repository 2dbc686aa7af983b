// Pushes frames from your own memory through a lambda node, and pulls the results.

#include <algorithm>
#include <array>
#include <iostream>

#include <zerohop/zerohop.hpp>

namespace {

constexpr zerohop::Size kSize{64, 48};

/// Black, with one white pixel in the top row.
zerohop::Image frame_with_dot_at(int x) {
  const auto pixels = zerohop::Buffer::allocate(std::size_t{3} * kSize.width * kSize.height);
  std::fill_n(pixels.as<unsigned char>(), pixels.size(), 0);
  std::fill_n(pixels.as<unsigned char>() + 3 * x, 3, 255);
  return zerohop::Image::from_rgb(pixels, kSize);
}

void find_dot(zerohop::Sample& sample) {
  for (int x = 0; x < sample.size().width; ++x) {
    if (sample.image().view().channels[0].at(x, 0) > 0) {
      const auto left = static_cast<float>(x);
      sample.set_objects(std::array{zerohop::Object{.box = {left, 0, left + 1, 1}, .score = 1}});
    }
  }
}

}  // namespace

int main() try {
  zerohop::Graph graph;
  graph.add(zerohop::nodes::Input{.fps = 10})
      .add({.name = "find dot", .needs_image = zerohop::Need::Yes, .gives_objects = true}, find_dot)
      .add(zerohop::nodes::Output());

  zerohop::Run run = graph.build();
  for (const int x : {5, 20, 35}) {
    run.push(frame_with_dot_at(x));
    const zerohop::Sample frame = run.pull().sample;
    std::cout << frame.time() << " s: x = " << frame.objects()[0].box.x1 << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
