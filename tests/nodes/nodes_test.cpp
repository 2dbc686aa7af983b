#include "zerohop/nodes.hpp"

#include <cmath>
#include <cstring>
#include <fstream>

#include "core/cpu_device.hpp"
#include "kernels/pixels/color.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/nodes.hpp"

namespace zerohop::testing {
namespace {

constexpr Size kSize{320, 240};
const RunOptions kOptions{.batch = 4};

int grey_of(std::int64_t frame) {
  return 40 + 8 * static_cast<int>(frame % 24);
}

/// Grey frames that lighten, in which a box walks to the right.
FrameSource walkers(std::vector<std::int64_t> lengths) {
  FrameSource source(std::move(lengths));
  source.size = kSize;
  source.gives_image = true;
  source.gives_objects = true;
  source.fill = [](Sample& sample) {
    const Buffer pixels = Buffer::allocate(std::size_t{3} * kSize.width * kSize.height);
    std::memset(pixels.data(), grey_of(sample.frame()), pixels.size());
    sample.set_image(Image::from_rgb(pixels, kSize));
    const auto x = static_cast<float>(20 + sample.frame() + sample.stream());
    sample.set_objects(std::vector<Object>{{{x, 50, x + 40, 150}, 0.9F, 0}});
    sample.set_labels(std::make_shared<Labels>(Labels{"person"}));
  };
  return source;
}

float red_in_the_middle(const Image& image) {
  const SourceImage source = SourceImage::of(image.view(), {ColorModel::Rgb});
  return source.transform.channel(0, source.at(image.size().width / 2, image.size().height / 2));
}

class Nodes : public DeviceTest {
 protected:
  std::vector<Sample> results_of(const Graph& graph) const {
    auto run = build_on(shared_device(), graph, kOptions);
    return pull_all(run);
  }

  void finish(const Graph& graph) const { build_on(shared_device(), graph, kOptions).wait(); }

  std::vector<Sample> read_back(const std::filesystem::path& path) const {
    return results_of(
        Graph().add(nodes::VideoInput(path)).add(nodes::Output{nodes::Delivery::Copy}));
  }

  ScratchFolder folder;
};

TEST_P(Nodes, TrackAndDrawGiveTheCpusResultsAndUsersMayKeepThemAll) {
  const Graph graph = Graph()
                          .add(walkers({70, 30}))
                          .add(nodes::Track())
                          .add(nodes::Draw())
                          .add(nodes::Output{nodes::Delivery::Copy});
  const std::vector<Sample> results = results_of(graph);
  auto reference = build_on(open_cpu(), graph, {.batch = 3});

  ASSERT_EQ(results.size(), 100);
  for (const Sample& sample : results) {
    const Sample expected = reference.pull().sample;
    ASSERT_EQ(sample.objects().size(), 1);
    EXPECT_EQ(sample.objects()[0].track, 1);
    EXPECT_EQ(sample.objects()[0], expected.objects()[0]);
    EXPECT_EQ(sample.label(sample.objects()[0]), "person");
    EXPECT_TRUE(values_of(sample.image()) == values_of(expected.image()));
  }
}

TEST_P(Nodes, OutputLeavesImagesBehindUnlessAsked) {
  const std::vector<Sample> results = results_of(Graph().add(walkers({2})).add(nodes::Output()));
  ASSERT_EQ(results.size(), 2);
  EXPECT_FALSE(results[0].image());
  EXPECT_EQ(results[0].size(), kSize);
}

TEST_P(Nodes, WrittenVideoAndImagesReadBackFrameForFrame) {
  finish(Graph()
             .add(walkers({24}))
             .add(nodes::WriteVideo{folder / "out.mp4"})
             .add(nodes::WriteImages{folder / "frames"}));

  for (const char* name : {"out.mp4", "frames"}) {
    const std::vector<Sample> frames = read_back(folder / name);
    ASSERT_EQ(frames.size(), 24) << name;
    for (const Sample& frame : frames) {
      EXPECT_EQ(frame.size(), kSize);
      EXPECT_NEAR(red_in_the_middle(frame.image()), grey_of(frame.frame()), 3) << name;
    }
  }
  EXPECT_DOUBLE_EQ(read_back(folder / "out.mp4").back().time(), 2.3);
}

TEST_P(Nodes, CropsAreCutFromTheirOwnFrames) {
  finish(Graph().add(walkers({20})).add(nodes::Track()).add(nodes::WriteCrops{folder / "crops"}));
  const std::vector<Sample> crops = read_back(folder / "crops" / "person");
  ASSERT_EQ(crops.size(), 20);
  for (const Sample& crop : crops) {
    EXPECT_NEAR(crop.size().width, 40, 2);
    EXPECT_NEAR(crop.size().height, 100, 2);
    EXPECT_NEAR(red_in_the_middle(crop.image()), grey_of(crop.frame()), 2);
  }
}

TEST_P(Nodes, NoiseAtTheHighestQualityIsWrittenWhole) {
  const Image noise = noise_image(Layout::Gray, kSize, 1);
  FrameSource source = walkers({1});
  source.fill = [&](Sample& sample) { sample.set_image(noise); };
  finish(Graph().add(source).add(nodes::WriteImages{folder / "frames", 100}));

  const Image result = read_back(folder / "frames").at(0).image();
  const int last_x = kSize.width - 1;
  const int last_y = kSize.height - 1;
  EXPECT_GT(std::filesystem::file_size(folder / "frames/000000.jpg"), noise.buffer().size() + 4096);
  EXPECT_NEAR(result.view().channels[0].at(last_x, last_y),
              noise.view().channels[0].at(last_x, last_y), 3);
}

TEST_P(Nodes, AStoppedRunLeavesAVideoThatPlays) {
  auto run = build_on(shared_device(),
                      Graph()
                          .add(walkers({FrameSource::kEndless}))
                          .add(nodes::WriteVideo{folder / "out.mp4"})
                          .add(nodes::Output()),
                      kOptions);
  for (int count = 0; count < 5; ++count) {
    run.pull();
  }
  run.stop();
  EXPECT_GE(read_back(folder / "out.mp4").size(), 5);
}

TEST_P(Nodes, TheTrackerWarnsWhenItIsFull) {
  std::ofstream(folder / "det.txt") << "1,-1,0,0,9,9,0.9\n1,-1,20,0,9,9,0.9\n1,-1,40,0,9,9,0.9\n";
  auto run =
      build_on(shared_device(), Graph()
                                    .add(nodes::DetectionInput{folder / "det.txt", kSize, 10})
                                    .add(nodes::Track{{.max_tracks = 2}})
                                    .add(nodes::Output()));
  EXPECT_EQ(pull_all(run).at(0).objects().size(), 2);
  EXPECT_THAT(run.stats().warnings, ::testing::ElementsAre(::testing::HasSubstr("2 tracks")));
}

TEST_P(Nodes, ABrokenContractIsAnErrorAndNoCrash) {
  FrameSource liar({1});
  liar.gives_image = true;
  liar.gives_objects = true;
  EXPECT_THAT([&] { finish(Graph().add(liar).add(nodes::Track())); },
              fails_with("misconfig.sample", "objects"));

  liar.fill = [](Sample& sample) { sample.set_objects(std::vector<Object>(2000)); };
  EXPECT_THAT([&] { finish(Graph().add(liar).add(nodes::Track())); },
              fails_with("misconfig.sample", "at most 1024"));
}

TEST_P(Nodes, AFilterBeforeTheTrackerLeavesWeakObjectsWeak) {
  std::ofstream(folder / "det.txt") << "1,-1,0,0,9,9,0.9\n1,-1,20,0,9,9,0.15\n";
  const Step filter({.needs_objects = Need::Yes, .gives_objects = true, .weakest_score = 0.1F},
                    [](Sample& sample, NodeContext& /*context*/) {
                      EXPECT_EQ(sample.objects().size(), 2);
                      sample.set_objects(sample.objects());
                    });
  const std::vector<Sample> results =
      results_of(Graph()
                     .add(nodes::DetectionInput{folder / "det.txt", kSize, 10})
                     .add(filter)
                     .add(nodes::Track())
                     .add(nodes::Output()));
  EXPECT_EQ(results.at(0).objects().size(), 1);
}

ZEROHOP_TEST_ON_EVERY_DEVICE(Nodes);

}  // namespace
}  // namespace zerohop::testing
