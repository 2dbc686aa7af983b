#include "zerohop/image_nodes.hpp"

#include <algorithm>

#include "core/cpu_device.hpp"
#include "core/image_layout.hpp"
#include "kernels/pixels/formats.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"
#include "zerohop/tensor_nodes.hpp"

namespace zerohop::testing {
namespace {

using nodes::ColorConvert;
using nodes::Normalize;
using nodes::Resize;
using nodes::ResizeFit;
using nodes::StillImage;

constexpr Size kSize{320, 160};
const nodes::Output kImages{.images = nodes::Delivery::Copy};

/// Grey that lightens to the right and downwards, in JPEG's own layout and colours.
Image slope() {
  const Buffer memory = Buffer::allocate(yuv420_bytes(kSize));
  std::fill_n(memory.as<std::uint8_t>(), memory.size(), 128);
  Image image = yuv420_image(memory, kSize, kJpegColor);
  for (int y = 0; y < kSize.height; ++y) {
    for (int x = 0; x < kSize.width; ++x) {
      image.view().channels[0].at(x, y) = (x + y) / 2;
    }
  }
  return image;
}

Graph frames_of(const Image& image, std::int64_t frames = 1) {
  return StillImage{.image = image, .frames = frames};
}

Graph crop_to(Box region) {
  return {{.place = Place::Device, .needs_image = Need::Yes, .gives_image = true},
          [region](Sample& sample) { sample.crop(region); }};
}

Graph object_at(Box box) {
  return {{.gives_objects = true},
          [box](Sample& sample) { sample.set_objects(std::vector<Object>{{box, 0.9F, 0}}); }};
}

int level_at(const Sample& sample, int x, int y) {
  return sample.image().view().channels[0].at(x, y);
}

class ImageNodes : public DeviceTest {
 protected:
  std::vector<Sample> results_of(Graph graph) const {
    auto run = build_on(shared_device(), graph.add(kImages), {.batch = 4});
    return pull_all(run);
  }

  Sample result_of(const Graph& graph) const { return results_of(graph).at(0); }

  ScratchFolder folder;
};

TEST_P(ImageNodes, StillImageRepeatsItsPictureAtItsRate) {
  const Image picture = noise_image(Layout::Nv12, {33, 21}, 1);
  const std::vector<Sample> frames =
      results_of(StillImage{.image = picture, .fps = 4, .frames = 9});
  ASSERT_EQ(frames.size(), 9);
  EXPECT_EQ(frames[8].frame(), 8);
  EXPECT_EQ(frames[8].time(), 2);
  EXPECT_EQ(values_of(frames[8].image()), values_of(picture));
}

TEST_P(ImageNodes, AnEndlessStillImageEndsWhenTheInputIsClosed) {
  auto run = build_on(shared_device(), Graph(StillImage{.image = slope()}).add(nodes::Output()));
  for (int frame = 0; frame < 100; ++frame) {
    ASSERT_EQ(run.pull().sample.frame(), frame);
  }
  run.close_input();
  EXPECT_TRUE(run.wait());
}

TEST_P(ImageNodes, StillImageReadsOneImageFileAndNothingElse) {
  results_of(frames_of(slope(), 2)
                 .add(nodes::WriteImages{folder / "frames"})
                 .add(nodes::WriteVideo{folder / "clip.mp4"}));
  const Sample frame = result_of(StillImage{.path = folder / "frames/000001.jpg", .frames = 1});
  EXPECT_EQ(frame.size(), kSize);
  EXPECT_NEAR(level_at(frame, 200, 100), 150, 3);

  std::filesystem::resize_file(folder / "frames/000001.jpg", 20);
  for (const auto& [name, code] : {std::pair{"clip.mp4", "codec.unrecognised"},
                                   {"frames", "codec.unrecognised"},
                                   {"frames/000001.jpg", "codec.damaged"},
                                   {"absent.png", "io.not_found"}}) {
    const StillImage source{.path = folder / name, .frames = 1};
    EXPECT_THAT([&] { results_of(source); }, fails_with(code, name));
  }
}

TEST_P(ImageNodes, ResizeSaysWhatTheImageShows) {
  const auto resized = [&](ResizeFit fit) {
    return result_of(frames_of(slope()).add(Resize{.size = {80, 80}, .fit = fit, .padding = 250}));
  };
  EXPECT_EQ(resized(ResizeFit::Stretch).region(), (Box{0, 0, 320, 160}));

  const Sample letterboxed = resized(ResizeFit::Letterbox);
  EXPECT_EQ(letterboxed.size(), kSize);
  EXPECT_EQ(letterboxed.image().size(), (Size{80, 80}));
  EXPECT_EQ(letterboxed.region(), (Box{0, -80, 320, 240}));
  EXPECT_EQ(level_at(letterboxed, 10, 19), 250);
  EXPECT_NEAR(level_at(letterboxed, 10, 20), 21, 1);

  const Sample middle = resized(ResizeFit::Crop);
  EXPECT_EQ(middle.region(), (Box{80, 0, 240, 160}));
  EXPECT_NEAR(level_at(middle, 0, 0), 40, 1);
}

TEST_P(ImageNodes, CropsAndResizesCompose) {
  const Sample sample = result_of(frames_of(slope())
                                      .add(Resize{.size = {160, 80}})
                                      .add(crop_to({100, 40, 180, 80}))
                                      .add(Resize{.size = {20, 20}, .fit = ResizeFit::Letterbox}));
  EXPECT_EQ(sample.region(), (Box{100, 20, 180, 100}));
  EXPECT_NEAR(level_at(sample, 10, 10), (142 + 62) / 2.0, 2);
}

TEST_P(ImageNodes, ResizeKeepsTheFormatThatColorConvertGave) {
  for (const PixelFormat format : {PixelFormat::Rgb, PixelFormat::Bgr, PixelFormat::Gray,
                                   PixelFormat::Nv12, PixelFormat::I420}) {
    const Sample sample = result_of(frames_of(slope())
                                        .add(ColorConvert{format, ColorModel::Bt709, true})
                                        .add(Resize{.size = {32, 16}}));
    EXPECT_EQ(closest_format(sample.image().view()), format);
    EXPECT_NEAR(level_at(sample, 20, 10), 154, 1);
  }
}

TEST_P(ImageNodes, ALongChainGivesTheCpusBytesAndAllocatesOnlyAtFirst) {
  const Graph graph = frames_of(noise_image(Layout::Nv12, {91, 55}, 1), 150)
                          .add(Resize{{40, 40}, ResizeFit::Letterbox, Interpolation::Area})
                          .add(ColorConvert{PixelFormat::Bgr})
                          .add(Normalize{.mean = {0.4F, 0.5F, 0.6F}, .to = DataType::Float16})
                          .add(nodes::Quantize{.scale = {0.01F}, .to = DataType::Int8})
                          .add(nodes::Dequantize{.scale = {1, 2, 3}})
                          .add(nodes::ArgMax())
                          .add(nodes::Cast{DataType::UInt8});
  const auto classes_in = [](const Sample& sample) {
    const Tensor& tensor = sample.tensor("image");
    EXPECT_TRUE(tensor.fits({"", DataType::UInt8, {1, 40, 40}}));
    return std::string(tensor.data<char>(), tensor.shape().elements());
  };
  const Sample expected = build_on(open_cpu(), Graph(graph).add(kImages)).pull().sample;
  const std::vector<Sample> results = results_of(graph);

  ASSERT_EQ(results.size(), 150);
  for (const Sample& sample : results) {
    ASSERT_TRUE(values_of(sample.image()) == values_of(expected.image()));
    ASSERT_TRUE(classes_in(sample) == classes_in(expected));
  }
  const DeviceCounters& counters = device().counters();
  EXPECT_EQ(counters.hot_device_allocations + counters.hot_pinned_allocations +
                counters.hot_host_allocations,
            0);
}

TEST_P(ImageNodes, DrawPutsBoxesWhereTheImageShowsThem) {
  const Graph changes = crop_to({100, 40, 260, 120}).add(Resize{.size = {320, 240}});
  const Image plain = result_of(frames_of(slope()).add(changes)).image();
  const Sample drawn = result_of(
      frames_of(slope()).add(object_at({120, 60, 200, 100})).add(changes).add(nodes::Draw()));
  const Sample expected =
      result_of(frames_of(plain).add(object_at({40, 60, 200, 180})).add(nodes::Draw()));

  EXPECT_TRUE(values_of(drawn.image()) == values_of(expected.image()));
  EXPECT_FALSE(values_of(drawn.image()) == values_of(plain));
  EXPECT_EQ(drawn.region(), (Box{100, 40, 260, 120}));
  EXPECT_EQ(drawn.objects()[0].box, (Box{120, 60, 200, 100}));
}

TEST_P(ImageNodes, WriteImagesWritesACropWhereverItLies) {
  for (const Box& region : {Box{32, 16, 160, 80}, Box{2, 6, 130, 70}, Box{190, 94, 319, 159}}) {
    results_of(frames_of(slope()).add(crop_to(region)).add(nodes::WriteImages{folder / "out"}));
    const Sample frame = result_of(nodes::VideoInput(folder / "out"));
    const Size size = frame.size();
    EXPECT_EQ(size, (Size{static_cast<int>(region.width()), static_cast<int>(region.height())}));
    EXPECT_NEAR(level_at(frame, 0, 0), (region.x1 + region.y1) / 2, 4);
    EXPECT_NEAR(level_at(frame, size.width - 1, size.height - 1), (region.x2 + region.y2) / 2, 5);
  }
}

TEST_P(ImageNodes, WriteVideoTakesTheImagesSize) {
  results_of(frames_of(slope(), 3)
                 .add(Resize{.size = {640, 320}})
                 .add(crop_to({41, 20, 201, 140}))
                 .add(nodes::WriteVideo{folder / "out.mp4"}));
  const std::vector<Sample> frames =
      results_of(Graph(nodes::VideoInput(folder / "out.mp4")).add(ColorConvert{PixelFormat::Gray}));
  ASSERT_EQ(frames.size(), 3);
  EXPECT_EQ(frames[2].size(), (Size{320, 240}));
  EXPECT_NEAR(level_at(frames[2], 160, 120), 100, 6);
}

ZEROHOP_TEST_ON_EVERY_DEVICE(ImageNodes);

TEST(ImageNodeOptions, BadOnesAreFoundBeforeARun) {
  const auto expect_refused = [](Graph graph, const char* words) {
    const std::vector<Error> problems = graph.add(kImages).validate();
    ASSERT_EQ(problems.size(), 1) << words;
    EXPECT_EQ(problems[0].code(), "misconfig.option");
    EXPECT_THAT(problems[0].what(), ::testing::HasSubstr(words));
  };
  const auto after_source = [](const Graph& node) { return frames_of(slope()).add(node); };
  const Buffer on_gpu(std::make_shared<int>(), 3, Memory::Device, Device::cuda());

  expect_refused(StillImage(), "a path or an image");
  expect_refused(StillImage{.path = "a.png", .image = slope()}, "a path or an image");
  expect_refused(StillImage{.image = Image::from_rgb(on_gpu, {1, 1})}, "GPU");
  expect_refused(StillImage{.image = slope(), .fps = 0}, "frame rate");
  expect_refused(StillImage{.image = slope(), .frames = 0}, "number of frames");
  expect_refused(after_source(Resize()), "width");
  expect_refused(after_source(Resize{.size = {8, 16385}}), "height");
  expect_refused(after_source(Resize{.size = {8, 8}, .padding = 256}), "padding");
  expect_refused(after_source(ColorConvert{.matrix = ColorModel::Gray}), "matrix");
  expect_refused(after_source(Normalize{.std = {1, 0, 1}}), "deviation");
  expect_refused(after_source(Normalize{.channels = PixelFormat::Nv12}), "channels");
  expect_refused(after_source(Normalize{.to = DataType::Bool}), "bool");
  expect_refused(after_source(Normalize{.output = ""}), "name");
}

TEST(ImageNodeOptions, APictureInMemoryCannotBeSaved) {
  EXPECT_THAT([] { frames_of(slope()).to_json(); }, fails_with("misconfig.unsaveable", "memory"));
}

}  // namespace
}  // namespace zerohop::testing
