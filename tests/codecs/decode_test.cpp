#include <cstring>
#include <numeric>
#include <thread>

#include "codecs/footage.hpp"
#include "core/image_layout.hpp"
#include "nodes/frame_memory.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"
#include "support/nodes.hpp"
#include "zerohop/codec_nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::StartsWith;

constexpr Size kSize{256, 160};
constexpr Size kLarger{320, 192};
/// Of every recording.
constexpr int kGop = 12;
constexpr std::array kVideoCodecs{"h264", "hevc"};

struct Push {
  Packet packet;
  PushOptions options;
};

/// Each packet's time and its attribute "shown" tell its frame's place, counted from `first`.
std::vector<Push> pushes_of(const Recording& recording, int first = 0) {
  std::vector<Push> pushes;
  for (const auto& [packet, place] : recording.entries) {
    const std::int64_t shown = first + place;
    pushes.push_back(
        {packet, {.time = static_cast<double>(shown) / 25, .attributes = {{"shown", shown}}}});
  }
  return pushes;
}

std::int64_t shown_at(const Sample& frame) {
  return std::get<std::int64_t>(frame.attributes().at("shown"));
}

std::vector<std::int64_t> range(int first, int end) {
  std::vector<std::int64_t> numbers(end - first);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Packet garbage(Codec codec, bool is_keyframe = false) {
  const Buffer bytes = Buffer::allocate(500);
  std::memset(bytes.data(), 0xAB, bytes.size());
  return {bytes, codec, is_keyframe};
}

/// `waves`, as libjpeg-turbo encodes them. encode_test.cpp holds those packets to FFmpeg.
Recording jpeg_recording(Size size, int length) {
  Recording recording;
  std::vector<Payload> images;
  for (int frame = 0; frame < length; ++frame) {
    recording.frames.push_back(waves(size, kJpegColor, frame));
    images.emplace_back(recording.frames.back());
  }
  Graph graph = Graph().add(nodes::Input()).add(nodes::Encode{Codec::Mjpeg}).add(nodes::Output());
  for (const Sample& sample : graph.set_options({.device = Device::cpu()}).run(images)) {
    recording.entries.push_back({sample.packet(), static_cast<int>(sample.frame())});
  }
  return recording;
}

/// H.264 and HEVC define every pixel, so every decoder gives the same.
void expect_picture(const Sample& frame, const Image& expected) {
  ASSERT_EQ(frame.size(), expected.size());
  ASSERT_EQ(frame.image().size(), expected.size());
  if (frame.packet().codec == Codec::Mjpeg) {
    EXPECT_GT(psnr(in_rgb(frame.image()), in_rgb(expected)), 32) << frame.frame();
  } else {
    EXPECT_TRUE(values_of(frame.image()) == values_of(expected)) << frame.frame();
  }
}

class Decoding : public DeviceTest {
 protected:
  static bool on_gpu() { return GetParam().starts_with("cuda"); }

  static zerohop::Run start(const nodes::Decode& options, int streams = 1, int batch = 4) {
    const Graph graph = Graph()
                            .add(nodes::Input{.streams = streams, .packets = true})
                            .add(options)
                            .add(nodes::Output{.images = nodes::Delivery::Copy});
    return build_on(fresh_device(), graph, {.batch = batch});
  }

  /// Fills the members below.
  void play(zerohop::Run run, const std::vector<Push>& pushes) {
    const std::jthread pusher([&] {
      for (const Push& push : pushes) {
        EXPECT_NO_THROW(run.push(push.packet, push.options));
      }
      run.close_input();
    });
    frames.clear();
    shown.clear();
    thrown.clear();
    try {
      for (const Sample& frame : run) {
        frames.push_back(frame);
        shown.push_back(shown_at(frame));
      }
    } catch (const Error& error) {
      thrown = error.code();
    }
    stats = run.stats();
  }

  /// The frames are those of `pictures` from `first` on, numbered from 0.
  void expect_frames(const std::vector<Image>& pictures, int first = 0) const {
    ASSERT_EQ(shown, range(first, static_cast<int>(pictures.size())));
    for (int index = 0; index < std::ssize(frames); ++index) {
      EXPECT_EQ(frames[index].frame(), index);
      expect_picture(frames[index], pictures[first + index]);
    }
  }

  std::vector<std::string> decoders() const {
    std::vector<std::string> names;
    for (const Choice& choice : stats.choices) {
      if (choice.subject.starts_with("decoder for")) {
        names.push_back(choice.choice);
      }
    }
    return names;
  }

  std::vector<Sample> frames;
  std::vector<std::int64_t> shown;
  std::string thrown;
  Stats stats;
};
ZEROHOP_TEST_ON_EVERY_DEVICE(Decoding);

TEST_P(Decoding, ReorderedFramesAreFfmpegsAndKeepTheirPacketsTimesAndAttributes) {
  for (const std::string name : {"h264", "hevc", "h264-open-gop", "hevc-open-gop"}) {
    SCOPED_TRACE(name);
    const Recording recording = Recording::named(name);
    ASSERT_FALSE(std::ranges::is_sorted(recording.entries, {}, &Recording::Entry::shown));
    play(start({}), pushes_of(recording));
    expect_frames(recording.frames);
    for (const Sample& frame : frames) {
      EXPECT_NEAR(frame.time(), static_cast<double>(frame.frame()) / 25, 1e-4);
    }
    EXPECT_EQ(thrown, "");
    EXPECT_THAT(stats.warnings, IsEmpty());
    EXPECT_EQ(stats.hot_allocations.device + stats.hot_allocations.host, 0);
    EXPECT_THAT(decoders(), ElementsAre(on_gpu() ? "nvdec" : "software"));
  }
}

TEST_P(Decoding, EqualOrDefaultTimesConfuseNothing) {
  const Recording recording = Recording::named("h264");
  for (const std::optional<double> time : {std::optional<double>(), std::optional(0.0)}) {
    std::vector<Push> pushes = pushes_of(recording);
    for (Push& push : pushes) {
      push.options.time = time;
    }
    play(start({}), pushes);
    expect_frames(recording.frames);
    for (int index = 0; index < std::ssize(pushes); ++index) {
      EXPECT_NEAR(frames.at(recording.entries[index].shown).time(), time.value_or(index / 25.0),
                  1e-4);
    }
  }
}

TEST_P(Decoding, ManyStreamsOfAnyCodecShareBatchesOfAnySize) {
  const std::array recordings{Recording::named("hevc-larger", kLarger), jpeg_recording(kSize, 24),
                              Recording::named("h264-larger", kLarger)};
  constexpr int kStreams = 7;
  std::vector<Push> pushes;
  for (int index = 0; index < 24; ++index) {
    for (int stream = 0; stream < kStreams; ++stream) {
      pushes.push_back(pushes_of(recordings[stream % 3])[index]);
      pushes.back().options.stream = stream;
    }
  }
  for (const int batch : {1, 16}) {
    play(start({}, kStreams, batch), pushes);
    EXPECT_EQ(thrown, "");
    std::array<int, kStreams> counts{};
    for (const Sample& frame : frames) {
      ASSERT_EQ(frame.frame(), counts[frame.stream()]++);
      ASSERT_EQ(shown_at(frame), frame.frame());
      expect_picture(frame, recordings[frame.stream() % 3].frames[frame.frame()]);
    }
    EXPECT_THAT(counts, ::testing::Each(24));
  }
}

/// Gives a burst of frames for each sample, as a decoder does that lets go of all that it holds.
class Burst final : public Node {
 public:
  static constexpr int kFrames = 100;

  Contract contract() const override { return {.place = Place::Device, .gives_image = true}; }

  void open(NodeContext& context) override {
    memory_ = std::make_shared<nodes::FrameMemory>(StageContext::of(context));
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    memory_->begin_batch();
    for (int index = 0; index < kFrames * std::ssize(batch); ++index) {
      Sample frame = batch[index / kFrames];
      frame.set_image(Image::from_rgb(memory_->acquire(3), {1, 1}));
      context.emit(std::move(frame));
    }
  }

 private:
  std::shared_ptr<nodes::FrameMemory> memory_;
};

// No encoder here makes a stream that holds so many back.
TEST_P(Decoding, OneCallMayGiveMoreFramesThanThePoolHas) {
  const nodes::Output output{.images = nodes::Delivery::Copy};
  auto run = build_on(fresh_device(), Graph().add(FrameSource({5})).add(Burst()).add(output),
                      {.batch = 2});
  EXPECT_EQ(pull_all(run).size(), 5 * Burst::kFrames);
}

TEST_P(Decoding, AFrameThatNeedsNoLaterPacketComesWithoutOne) {
  for (const Recording& recording : {Recording::named("h264-prompt"), jpeg_recording(kSize, 3)}) {
    auto run = start({});
    for (const Push& push : pushes_of(recording)) {
      run.push(push.packet, push.options);
      const Pulled pulled = run.pull(std::chrono::seconds(30));
      ASSERT_EQ(pulled.status, PullStatus::Sample);
      expect_picture(pulled.sample, recording.frames.at(shown_at(pulled.sample)));
    }
  }
}

TEST_P(Decoding, AStreamMayChangeItsSizeAndItsCodec) {
  std::vector<Push> pushes;
  std::vector<Image> pictures;
  for (const Recording& part :
       {Recording::named("h264"), Recording::named("h264-larger", kLarger),
        Recording::named("hevc-larger", kLarger), Recording::named("hevc"),
        jpeg_recording(kSize, 3), jpeg_recording(kLarger, 3), Recording::named("h264-prompt")}) {
    std::ranges::copy(pushes_of(part, static_cast<int>(pictures.size())),
                      std::back_inserter(pushes));
    std::ranges::copy(part.frames, std::back_inserter(pictures));
  }
  play(start({}), pushes);
  EXPECT_EQ(thrown, "");
  expect_frames(pictures);
}

TEST_P(Decoding, FramesOverTheLargestSizeAreDroppedAndLaterOnesKept) {
  const std::array<std::array<Recording, 2>, 2> cases{
      {{Recording::named("h264-larger", kLarger), Recording::named("h264-prompt")},
       {jpeg_recording(kLarger, 2), jpeg_recording(kSize, 2)}}};
  for (const auto& [large, small] : cases) {
    std::vector<Push> pushes = pushes_of(large);
    std::ranges::copy(pushes_of(small), std::back_inserter(pushes));
    play(start({.max_size = {kLarger.width, kSize.height}}), pushes);
    expect_frames(small.frames);
    EXPECT_EQ(thrown, "codec.too_large");
    ASSERT_EQ(stats.errors.size(), 1);
    EXPECT_EQ(stats.errors.front().seen(), "320x192");
  }
}

TEST_P(Decoding, AStreamThatIsJoinedMidwayStartsAtItsNextKeyframe) {
  for (const std::string name : {"h264", "hevc", "h264-open-gop", "hevc-open-gop"}) {
    SCOPED_TRACE(name);
    const Recording recording = Recording::named(name);
    std::vector<Push> pushes = pushes_of(recording);
    pushes.erase(pushes.begin(), pushes.begin() + 5);
    play(start({}), pushes);
    expect_frames(recording.frames, kGop);
    EXPECT_EQ(thrown, "");
    EXPECT_THAT(stats.warnings, ElementsAre(StartsWith("7 of the")));
  }
}

TEST_P(Decoding, ADamagedPacketCostsNoFrameOutsideItsGop) {
  for (const std::string name : kVideoCodecs) {
    SCOPED_TRACE(name);
    const Recording recording = Recording::named(name);
    std::vector<Push> pushes = pushes_of(recording);
    pushes[kGop + 1].packet = garbage(pushes.front().packet.codec);
    play(start({}), pushes);

    EXPECT_EQ(thrown, "codec.damaged");
    EXPECT_THAT(stats.errors.at(0).cause(), HasSubstr("packet 13 "));
    EXPECT_THAT(shown, IsSupersetOf(range(0, kGop)));
    EXPECT_THAT(shown, IsSupersetOf(range(2 * kGop, 5 * kGop)));
    EXPECT_THAT(shown, ::testing::Not(Contains(recording.entries[kGop + 1].shown)));
    for (const Sample& frame : frames) {
      if (shown_at(frame) / kGop != 1) {
        expect_picture(frame, recording.frames[shown_at(frame)]);
      }
    }
  }
}

TEST_P(Decoding, ABurstOfGarbageCostsNoOtherFrameAndIsReportedOnce) {
  for (const Recording& recording :
       {Recording::named("h264"), Recording::named("hevc"), jpeg_recording(kSize, 8)}) {
    std::vector<Push> pushes = pushes_of(recording);
    pushes.insert(pushes.begin() + 6, 100, {garbage(pushes.front().packet.codec)});
    play(start({}), pushes);
    expect_frames(recording.frames);
    EXPECT_EQ(thrown, "codec.damaged");
    EXPECT_EQ(stats.errors.size(), 1);
    EXPECT_THAT(stats.warnings, ElementsAre(StartsWith("100 of the")));
  }
}

TEST_P(Decoding, PacketsThatGiveNoFrameAreLetGoWhileTheStreamRuns) {
  const std::vector<Push> good = pushes_of(Recording::named("h264-prompt"));
  auto run = start({});
  const auto bytes = std::make_shared<std::array<char, 100>>();
  bytes->fill('x');
  const auto copies_kept_after = [&](int packets, const Push& next) {
    for (int count = 0; count < packets; ++count) {
      // Each has an owner of its own, which holds one share of `bytes`.
      const std::shared_ptr<void> data(bytes->data(), [bytes](void* /*kept*/) {});
      run.push(Packet{{data, bytes->size()}, Codec::H264, true});
    }
    run.push(next.packet, next.options);
    EXPECT_EQ(run.pull().status, PullStatus::Sample);
    return bytes.use_count() - 1;
  };
  copies_kept_after(0, good[0]);
  // The stages' last batches may not have been released yet.
  constexpr int kInFlight = 16;
  EXPECT_LE(copies_kept_after(200, good[1]), nodes::Decode().make()->contract().keeps + kInFlight);
  EXPECT_LE(copies_kept_after(0, good[0]), kInFlight);
}

TEST_P(Decoding, EachModeUsesItsDecoderOrFails) {
  const std::array recordings{Recording::named("hevc-open-gop"), jpeg_recording(kSize, 5)};
  for (const Recording& recording : recordings) {
    const bool is_jpeg = recording.entries.front().packet.codec == Codec::Mjpeg;
    play(start({DecodeMode::Software}), pushes_of(recording));
    expect_frames(recording.frames);
    EXPECT_THAT(decoders(), ElementsAre(is_jpeg ? "libjpeg-turbo" : "software"));
    if (on_gpu()) {
      play(start({DecodeMode::Hardware}), pushes_of(recording));
      expect_frames(recording.frames);
      EXPECT_THAT(decoders(), Contains(StartsWith(is_jpeg ? "nvjpeg" : "nvdec")));
    } else {
      EXPECT_THAT([&] { start({DecodeMode::Hardware}); }, fails_with("codec.no_hardware"));
    }
  }
}

TEST_P(Decoding, WhatNvdecRefusesGoesToSoftwareOnlyUnderAuto) {
  const Recording recording = Recording::named("h264-not-for-nvdec", kSize, 0);
  play(start({}), pushes_of(recording));
  expect_frames(recording.frames);
  EXPECT_EQ(thrown, "");
  EXPECT_THAT(decoders(), ElementsAre("software"));
  if (on_gpu()) {
    play(start({DecodeMode::Hardware}), pushes_of(recording));
    EXPECT_THAT(frames, IsEmpty());
    EXPECT_EQ(thrown, "codec.no_hardware");
  }
}

TEST(DecodeOptions, TheLargestSizeIsChecked) {
  const nodes::Decode options{.max_size = {0, 100}};
  EXPECT_THAT([&] { options.make(); }, fails_with("misconfig.option", "width"));
}

}  // namespace
}  // namespace zerohop::testing
