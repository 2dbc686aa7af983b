#include "codecs/footage.hpp"
#include "core/image_layout.hpp"
#include "core/sample_internals.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/nodes.hpp"
#include "zerohop/codec_nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::testing {
namespace {

using ::testing::AnyOf;
using ::testing::HasSubstr;

constexpr Size kSize{256, 160};
/// Neighbouring frames of `waves`, and those of other seeds, are well under this.
constexpr double kLikeness = 33;

/// The colours that the codec stores, so that values can be compared as they are.
Color color_of(Codec codec) {
  return codec == Codec::Mjpeg ? kJpegColor : Color{ColorModel::Bt709, false};
}

Image picture_for(const Sample& sample, Codec codec, Size size = kSize) {
  return waves(size, color_of(codec), sample.frame(), sample.stream());
}

/// At 10 frames a second.
FrameSource camera(Codec codec, std::vector<std::int64_t> lengths) {
  FrameSource source(std::move(lengths));
  source.size = kSize;
  source.gives_image = true;
  source.fill = [codec](Sample& sample) { sample.set_image(picture_for(sample, codec)); };
  return source;
}

double mean_bytes(const std::vector<Sample>& samples) {
  double bytes = 0;
  for (const Sample& sample : samples) {
    bytes += static_cast<double>(sample.packet().data.size());
  }
  return bytes / static_cast<double>(samples.size());
}

class Encoding : public DeviceTest {
 protected:
  std::vector<Sample> encode(const FrameSource& source, const nodes::Encode& options) {
    auto run = build_on(fresh_device(), Graph().add(source).add(options).add(nodes::Output()),
                        {.batch = 4});
    std::vector<Sample> samples = pull_all(run);
    stats = run.stats();
    return samples;
  }

  /// Why HEVC cannot be encoded here, if it cannot.
  static std::optional<Error> hevc_refusal() {
    const Graph graph =
        Graph().add(camera(Codec::Hevc, {1})).add(nodes::Encode{Codec::Hevc}).add(nodes::Output());
    try {
      build_on(fresh_device(), graph);
      return std::nullopt;
    } catch (const Error& error) {
      return error;
    }
  }

  static std::vector<Codec> video_codecs() {
    return hevc_refusal() ? std::vector{Codec::H264} : std::vector{Codec::H264, Codec::Hevc};
  }

  static std::vector<Codec> all_codecs() {
    std::vector<Codec> codecs = video_codecs();
    codecs.push_back(Codec::Mjpeg);
    return codecs;
  }

  static void expect_plays(std::span<const Sample> samples, Size size = kSize) {
    ASSERT_FALSE(samples.empty());
    const Playback playback = Playback::of(samples, size);
    ASSERT_EQ(playback.frames.size(), samples.size());
    ASSERT_EQ(playback.keyframes.size(), samples.size());
    for (std::size_t index = 0; index < samples.size(); ++index) {
      const Packet& packet = samples[index].packet();
      const Image original = picture_for(samples[index], packet.codec, size);
      EXPECT_GT(psnr(playback.frames[index], original), kLikeness) << index;
      EXPECT_EQ(playback.keyframes[index], packet.is_keyframe) << index;
    }
  }

  Stats stats;
};
ZEROHOP_TEST_ON_EVERY_DEVICE(Encoding);

TEST_P(Encoding, EachStreamPlaysInFfmpegAndUsersMayKeepEveryPacket) {
  const std::vector<std::int64_t> lengths{24, 5, 12};
  for (const Codec codec : all_codecs()) {
    const std::vector<Sample> samples = encode(camera(codec, lengths), {codec, {}, {}, 80});
    for (int stream = 0; stream < std::ssize(lengths); ++stream) {
      std::vector<Sample> own = samples;
      std::erase_if(own, [&](const Sample& sample) { return sample.stream() != stream; });
      ASSERT_EQ(std::ssize(own), lengths[stream]);
      EXPECT_EQ(own.front().packet().codec, codec);
      expect_plays(own);
    }
    EXPECT_EQ(stats.hot_allocations.device + stats.hot_allocations.pinned, 0);
    EXPECT_EQ(stats.hot_allocations.host, 0);
  }
}

TEST_P(Encoding, KeyframesKeepTheirSpacingAndEachCanStartAPlayer) {
  for (const Codec codec : video_codecs()) {
    const std::vector<Sample> samples = encode(camera(codec, {20}), {codec, {}, 7, 80});
    ASSERT_EQ(samples.size(), 20);
    for (const Sample& sample : samples) {
      EXPECT_EQ(sample.packet().is_keyframe, sample.frame() % 7 == 0) << sample.frame();
    }
    expect_plays(std::span(samples).subspan(14));
  }
}

TEST_P(Encoding, MeetsTheBitRate) {
  for (const Codec codec : video_codecs()) {
    for (const std::int64_t bit_rate : {80'000, 320'000}) {
      const double bytes = mean_bytes(encode(camera(codec, {60}), {codec, bit_rate}));
      EXPECT_NEAR(bytes * 8 * 10 / static_cast<double>(bit_rate), 1, 0.25) << bit_rate;
    }
  }
}

TEST_P(Encoding, SmallFramesGetBitsEnoughForTheirLabels) {
  const auto bytes_at = [&](std::optional<std::int64_t> bit_rate) {
    return mean_bytes(encode(camera(Codec::H264, {20}), {Codec::H264, bit_rate}));
  };
  EXPECT_EQ(bytes_at(std::nullopt), bytes_at(960 * 540 * 10 / 5));
}

TEST_P(Encoding, AHigherQualityTakesMoreBytesForATruerPicture) {
  for (const Codec codec : all_codecs()) {
    double bytes = 0;
    double likeness = 0;
    for (const int quality : {1, 50, 100}) {
      const std::vector<Sample> samples = encode(camera(codec, {3}), {codec, {}, {}, quality});
      const double truer =
          psnr(Playback::of(samples, kSize).frames.at(2), picture_for(samples.at(2), codec));
      EXPECT_GT(truer, likeness + 1) << quality;
      EXPECT_GT(mean_bytes(samples), 1.2 * bytes) << quality;
      likeness = truer;
      bytes = mean_bytes(samples);
    }
  }
}

TEST_P(Encoding, ANewSizeStartsWithAKeyframe) {
  constexpr Size kLarger{320, 192};
  for (const Codec codec : all_codecs()) {
    FrameSource source = camera(codec, {10});
    source.fill = [=](Sample& sample) {
      const Size size = sample.frame() < 5 ? kSize : kLarger;
      SampleInternals::set_size(sample, size);
      sample.set_image(picture_for(sample, codec, size));
    };
    const std::vector<Sample> samples = encode(source, {codec, {}, {}, 80});
    ASSERT_EQ(samples.size(), 10);
    expect_plays(std::span(samples).first(5));
    expect_plays(std::span(samples).subspan(5), kLarger);
  }
}

TEST_P(Encoding, VideoOfAnOddSizeGrowsToAnEvenOne) {
  constexpr Size kOdd{kSize.width - 1, kSize.height - 1};
  FrameSource source = camera(Codec::H264, {2});
  source.size = kOdd;
  source.fill = [=](Sample& sample) { sample.set_image(picture_for(sample, Codec::H264, kOdd)); };
  expect_plays(encode(source, {.quality = 80}));
}

TEST_P(Encoding, TheReportNamesTheEncoder) {
  const auto encoder_for = [&](Codec codec) {
    encode(camera(codec, {1}), {codec});
    const auto found = std::ranges::find(stats.choices, "encoder for camera", &Choice::subject);
    return found != stats.choices.end() ? found->choice : "";
  };
  EXPECT_THAT(encoder_for(Codec::H264), AnyOf("h264_nvenc", "libopenh264", "libx264"));
  EXPECT_EQ(encoder_for(Codec::Mjpeg), GetParam().starts_with("cuda") ? "cuda" : "libjpeg-turbo");
}

TEST_P(Encoding, WithoutAnHevcEncoderTheBuildSaysWhatToInstall) {
  const std::optional<Error> refusal = hevc_refusal();
  if (!refusal) {
    GTEST_SKIP() << "there is an HEVC encoder";
  }
  EXPECT_EQ(refusal->code(), "codec.encode");
  EXPECT_THAT(refusal->remedy(), HasSubstr("x265"));
}

TEST_P(Encoding, DecodeGivesTheFramesBackWithTheirObjectsAndAttributes) {
  for (const Codec codec : all_codecs()) {
    FrameSource source = camera(codec, {20, 9});
    source.gives_objects = true;
    source.fill = [codec](Sample& sample) {
      sample.set_image(in_rgb(picture_for(sample, codec)));
      sample.set_objects(std::vector<Object>(1 + sample.frame(), {{1, 2, 3, 4}, 0.9F, 0}));
      sample.set_attribute("frame", sample.frame());
    };
    const Graph graph = Graph()
                            .add(source)
                            .add(nodes::Encode{codec, {}, {}, 80})
                            .add(nodes::Decode())
                            .add(nodes::Output{.images = nodes::Delivery::Copy});
    auto run = build_on(fresh_device(), graph, {.batch = 4});
    const std::vector<Sample> samples = pull_all(run);
    ASSERT_EQ(samples.size(), 29);
    for (const Sample& sample : samples) {
      EXPECT_EQ(sample.attributes().at("frame"), Attribute(sample.frame()));
      EXPECT_EQ(std::ssize(sample.objects()), 1 + sample.frame());
      EXPECT_GT(psnr(in_rgb(sample.image()), in_rgb(picture_for(sample, codec))), 30);
    }
  }
}

TEST_P(Encoding, AResizedFrameComesBackInItsSourcesPixels) {
  FrameSource source = camera(Codec::H264, {1});
  source.size = {4 * kSize.width, 4 * kSize.height};
  source.fill = [](Sample& sample) {
    sample.set_image(picture_for(sample, Codec::H264, kSize), {8, 8, 40, 32});
  };
  const Graph graph = Graph()
                          .add(source)
                          .add(nodes::Encode())
                          .add(nodes::Decode())
                          .add(nodes::Output{.images = nodes::Delivery::Copy});
  const Sample sample = build_on(fresh_device(), graph).pull().sample;
  EXPECT_EQ(sample.image().size(), kSize);
  EXPECT_EQ(sample.size(), source.size);
  EXPECT_EQ(sample.region(), (Box{8, 8, 40, 32}));
}

TEST(EncodeOptions, ThoseOutOfRangeOrAtOddsAreRefused) {
  const auto expect_refused = [](const nodes::Encode& options, const std::string& words) {
    EXPECT_THAT([&] { options.make(); }, fails_with("misconfig.option", words));
  };
  expect_refused({.bit_rate = 0}, "bit rate");
  expect_refused({.gop = 0}, "GOP");
  expect_refused({.quality = 101}, "quality");
  expect_refused({.bit_rate = 100'000, .quality = 50}, "both");
  expect_refused({.codec = Codec::Mjpeg, .gop = 5}, "MJPEG");
  expect_refused({.codec = Codec::Mjpeg, .bit_rate = 100'000}, "MJPEG");
}

TEST(EncodeOptions, TheyAreSavedWithTheGraph) {
  const std::string text = Graph()
                               .add(nodes::Input())
                               .add(nodes::Encode{Codec::Hevc, 123456, 17})
                               .add(nodes::Decode{DecodeMode::Software, {641, 481}})
                               .to_json();
  EXPECT_EQ(Graph::from_json(text).to_json(), text);
  for (const char* const value : {"hevc", "123456", "17", "software", "641", "481"}) {
    EXPECT_THAT(text, HasSubstr(value));
  }
}

}  // namespace
}  // namespace zerohop::testing
