#include <set>

#include "core/cpu_device.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/nodes.hpp"
#include "zerohop/image_nodes.hpp"
#include "zerohop/live_nodes.hpp"

namespace zerohop::testing {
namespace {

constexpr Size kSize{321, 241};
constexpr Box kFace{40, 30, 140, 150};

/// Streams of noise, each with a face, and a car that drives down.
Graph scene(std::vector<std::int64_t> lengths) {
  FrameSource source(std::move(lengths));
  source.size = kSize;
  source.gives_image = source.gives_objects = true;
  source.fill = [labels = std::make_shared<Labels>(Labels{"face", "car"})](Sample& sample) {
    const auto top = static_cast<float>(20 * sample.frame());
    sample.set_image(noise_image(Layout::Nv12, kSize, 100 * sample.stream() + sample.frame()));
    sample.set_objects(
        std::vector<Object>{{kFace, 0.9F, 0, 1}, {{220, top, 400, top + 50}, 0.8F, 1, 2}});
    sample.set_labels(labels);
  };
  return source;
}

std::vector<Sample> results_on(const std::shared_ptr<DeviceContext>& device, Graph graph) {
  auto run =
      build_on(device, graph.add(nodes::Output{.images = nodes::Delivery::Copy}), {.batch = 4});
  return pull_all(run);
}

class LivePictures : public DeviceTest {
 protected:
  /// It holds them to the CPU's, to within a level.
  std::vector<Sample> results_of(const Graph& graph) const {
    std::vector<Sample> results = results_on(fresh_device(), graph);
    const std::vector<Sample> plain = results_on(open_cpu(), graph);
    EXPECT_EQ(results.size(), plain.size());
    for (std::size_t index = 0; index < std::min(results.size(), plain.size()); ++index) {
      EXPECT_TRUE(std::ranges::equal(values_of(results[index].image()),
                                     values_of(plain[index].image()),
                                     [](int one, int other) { return std::abs(one - other) <= 1; }))
          << index;
    }
    return results;
  }
};

std::size_t levels_in(const Sample& sample, const Box& box) {
  std::set<int> levels;
  for (int y = static_cast<int>(box.y1); y < static_cast<int>(box.y2); ++y) {
    for (int x = static_cast<int>(box.x1); x < static_cast<int>(box.x2); ++x) {
      levels.insert(sample.image().view().channels[0].at(x, y));
    }
  }
  return levels.size();
}

TEST_P(LivePictures, BlurLeavesAFewSquaresOfItsClassesAlone) {
  const Sample faces = results_of(scene({9}).add(nodes::Blur{{"face"}})).at(0);
  EXPECT_LE(levels_in(faces, kFace), 4 * 5);
  EXPECT_GT(levels_in(faces, {220, 0, 321, 50}), 100);
  const Sample all = results_of(scene({1}).add(nodes::Blur())).at(0);
  EXPECT_LE(levels_in(all, {220, 0, 321, 50}), 8 * 4);
}

TEST_P(LivePictures, DrawShowsEachFramesOwnCounts) {
  const Regions regions{{{"gate", {200, 100}, {320, 100}}},
                        {{"all", {{0, 0}, {1, 0}, {1, 1}, {0, 1}}}}};
  const std::vector<Sample> results =
      results_of(scene({9, 9}).add(nodes::Count{regions}).add(nodes::Draw()));
  EXPECT_EQ(results.back().counts()[0].totals.in, 1);
  EXPECT_EQ(levels_in(results.back(), {204, 99, 216, 101}), 1);
}

TEST_P(LivePictures, AMosaicGivesAFrameForEachRoundInOneStream) {
  const std::vector<Sample> results = results_of(scene({7, 2, 5}).add(nodes::Mosaic{{200, 100}}));
  ASSERT_EQ(results.size(), 7);
  EXPECT_EQ(results.back().stream_info().name, "mosaic");
  EXPECT_DOUBLE_EQ(results.back().time(), 0.6);
  EXPECT_GT(levels_in(results.back(), {130, 5, 170, 25}), 10);
  EXPECT_EQ(levels_in(results.back(), {100, 50, 200, 100}), 1);
}

TEST_P(LivePictures, ShrinkKeepsTheShapeAndNeverEnlarges) {
  for (const auto& [most, expected] :
       {std::pair{Size{100, 100}, Size{100, 75}}, {{999, 999}, kSize}}) {
    const Sample result =
        results_of(scene({1}).add(nodes::Resize{most, nodes::ResizeFit::Shrink})).at(0);
    EXPECT_EQ(result.image().size(), expected);
    EXPECT_EQ(result.region(), (Box{0, 0, 321, 241}));
  }
}

ZEROHOP_TEST_ON_EVERY_DEVICE(LivePictures);

}  // namespace
}  // namespace zerohop::testing
