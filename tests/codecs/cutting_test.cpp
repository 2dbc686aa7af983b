#include <array>
#include <fstream>
#include <random>
#include <set>

#include <fmt/format.h>
#include <sched.h>

#include "codecs/footage.hpp"
#include "core/files.hpp"
#include "core/image_layout.hpp"
#include "core/scope_exit.hpp"
#include "media/codec_support.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/late_device.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// Of most videos of make_videos.py: their frames, and a frame's size with rows of 256 bytes.
constexpr int kFrames = 330;
constexpr std::size_t kFrameBytes = 256UL * 144 * 2;

fs::path video(const std::string& name) {
  return streams_folder() / "videos" / name;
}

/// Of the planes without gaps, as FFmpeg's framehash takes it.
std::uint32_t crc32_of(const Image& image) {
  static const auto table = [] {
    std::array<std::uint32_t, 256> entries{};
    for (std::uint32_t byte = 0; byte < entries.size(); ++byte) {
      entries[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) {
        entries[byte] = entries[byte] >> 1 ^ (entries[byte] & 1) * 0xEDB88320;
      }
    }
    return entries;
  }();
  const ImageView view = image.view();
  std::uint32_t crc = ~0U;
  for (const Channel& channel : std::span(view.channels).first(channel_count(view.color))) {
    const Size extent = extent_of(channel, view.size);
    for (std::ptrdiff_t y = 0; y < extent.height; ++y) {
      for (std::ptrdiff_t x = 0; x < extent.width; ++x) {
        const std::uint8_t value = channel.data[y * channel.y_stride + x * channel.x_stride];
        crc = crc >> 8 ^ table[(crc ^ value) & 255];
      }
    }
  }
  return ~crc;
}

/// All that a user gets from reading some videos.
struct Reading {
  /// For each frame: its stream, number, time, size and colours.
  std::vector<std::string> frames;
  std::vector<std::uint32_t> pixels;
  std::vector<double> times;
  std::vector<std::string> errors;
  Stats stats;

  /// The choice and its detail.
  std::string said_of(const std::string& topic) const {
    for (const Choice& choice : stats.choices) {
      if (choice.subject.starts_with(topic + " for ")) {
        return fmt::format("{} ({})", choice.choice, choice.detail);
      }
    }
    return "";
  }

  int pieces() const {
    const std::string said = said_of("pieces");
    return said.empty() ? 1 : std::stoi(said);
  }
};

Run start(const std::shared_ptr<DeviceContext>& device, const nodes::VideoInput& input) {
  const Graph graph = Graph().add(input).add(nodes::Output{.images = nodes::Delivery::Copy});
  return build_on(device, graph, {.batch = 4});
}

nodes::VideoInput input_of(std::vector<fs::path> paths, int decoders,
                           std::optional<std::int64_t> max_frames = std::nullopt) {
  nodes::VideoInput input(std::move(paths));
  input.decoders = decoders;
  input.max_frames = max_frames;
  return input;
}

Reading read(const std::shared_ptr<DeviceContext>& device, const nodes::VideoInput& input) {
  Reading reading;
  try {
    Run run = start(device, input);
    const ScopeExit keep_stats([&] { reading.stats = run.stats(); });
    for (const Sample& frame : run) {
      const Color color = frame.image().view().color;
      reading.frames.push_back(fmt::format("{} {} {} {}x{} {} {}", frame.stream(), frame.frame(),
                                           frame.time(), frame.size().width, frame.size().height,
                                           static_cast<int>(color.model), color.full_range));
      reading.pixels.push_back(crc32_of(frame.image()));
      reading.times.push_back(frame.time());
    }
  } catch (const Error& error) {
    reading.errors.emplace_back(error.what());
  }
  return reading;
}

/// Names the first frame that differs, where printing the lists would not.
template <class T>
void expect_same_list(const std::vector<T>& seen, const std::vector<T>& expected) {
  EXPECT_EQ(seen.size(), expected.size());
  const auto [ours, theirs] = std::ranges::mismatch(seen, expected);
  if (ours != seen.end() && theirs != expected.end()) {
    EXPECT_EQ(*ours, *theirs) << "at frame " << ours - seen.begin();
  }
}

void expect_same(const Reading& cut, const Reading& whole) {
  expect_same_list(cut.frames, whole.frames);
  expect_same_list(cut.pixels, whole.pixels);
  EXPECT_EQ(cut.errors, whole.errors);
}

/// Its pixels and times alone. A time is negative if the file does not give it.
Reading as_ffmpeg_has_it(const std::string& name) {
  std::ifstream file(video(name + ".frames"));
  Reading oracle;
  std::uint32_t crc = 0;
  for (double time = 0; file >> std::hex >> crc >> time;) {
    oracle.pixels.push_back(crc);
    oracle.times.push_back(time);
  }
  EXPECT_GT(oracle.pixels.size(), 100);
  return oracle;
}

void expect_as_ffmpeg_has_it(const Reading& reading, const std::string& name) {
  const Reading oracle = as_ffmpeg_has_it(name);
  expect_same_list(reading.pixels, oracle.pixels);
  for (std::size_t frame = 0; frame < std::min(oracle.times.size(), reading.times.size());
       ++frame) {
    if (oracle.times[frame] >= 0) {
      ASSERT_NEAR(reading.times[frame], oracle.times[frame], 1e-5) << "at frame " << frame;
    }
  }
}

class Cutting : public DeviceTest {
 protected:
  static bool on_gpu() { return GetParam().starts_with("cuda"); }

  /// Returns the reading with several decoders.
  static Reading expect_as_with_one_decoder(const std::vector<fs::path>& paths, int decoders = 3) {
    Reading cut = read(fresh_device(), input_of(paths, decoders));
    const Reading whole = read(fresh_device(), input_of(paths, 1));
    EXPECT_EQ(whole.said_of("cutting") + whole.said_of("pieces"), "");
    expect_same(cut, whole);
    return cut;
  }

  static void expect_cut(const std::string& name, int pieces) {
    SCOPED_TRACE(name);
    const Reading cut = expect_as_with_one_decoder({video(name)});
    expect_as_ffmpeg_has_it(cut, name);
    EXPECT_THAT(cut.errors, IsEmpty());
    EXPECT_EQ(cut.pieces(), pieces) << cut.said_of("cutting");
    EXPECT_THAT(cut.said_of("pieces"), Not(HasSubstr("given up")));
    EXPECT_THAT(cut.said_of("pieces"), Not(HasSubstr("on 1 of")));
    // Not every card decodes AV1.
    if (name != "av1.mp4") {
      EXPECT_THAT(cut.said_of("decoder"), HasSubstr(on_gpu() ? "nvdec" : "software"));
    }
    const HotAllocations& hot = cut.stats.hot_allocations;
    EXPECT_EQ(hot.device + hot.pinned + hot.host, 0);
  }
};

ZEROHOP_TEST_ON(Cutting, "cpu", "cuda");

TEST_P(Cutting, ClosedGopsInEachContainerWithOrWithoutTimestamps) {
  for (const char* name :
       {"h264.mp4", "h264.ts", "h264.avi", "h264.h264", "h264-variable-rate.mp4", "hevc.mp4"}) {
    expect_cut(name, 4);
  }
}

TEST_P(Cutting, OpenGopsKeepTheirLeadingFrames) {
  for (const char* name : {"h264-open-gop.mkv", "h264-open-gop.ts", "hevc-open-gop.mkv",
                           "hevc-open-gop.ts", "hevc-leading.mp4"}) {
    expect_cut(name, 4);
  }
}

TEST_P(Cutting, EditListsHideTheSameFrames) {
  expect_cut("h264-late-start.mp4", 4);
  expect_cut("h264-two-edits.mp4", 4);
}

TEST_P(Cutting, ParameterSetsThatComeOnceReachEveryDecoder) {
  for (const char* name : {"h264-sets-once.h264", "h264-size-change.h264", "hevc-sets-once.hevc",
                           "hevc-size-change.hevc"}) {
    expect_cut(name, 4);
  }
}

TEST_P(Cutting, TheEncodersVersionReachesEveryDecoder) {
  nodes::VideoInput input = input_of({video("h264-old-x264.h264")}, 2);
  input.decode = DecodeMode::Software;
  const Reading cut = read(fresh_device(), input);
  expect_as_ffmpeg_has_it(cut, "h264-old-x264.h264");
  EXPECT_EQ(cut.pieces(), 2);
}

TEST_P(Cutting, FieldsStayInPairs) {
  expect_cut("h264-interlaced.ts", 4);
  expect_cut("h264-fields.h264", 7);
}

TEST_P(Cutting, TheContainersKeyframeFlagsDoNotMatter) {
  expect_cut("h264-all-flagged.mp4", 4);
  expect_cut("h264-one-flagged.mp4", 4);
}

TEST_P(Cutting, HiddenFramesStayHidden) {
  expect_cut("vp9.webm", 4);
  try {
    probe_software_decoder("av1");
  } catch (const Error&) {
    EXPECT_THAT(read(fresh_device(), input_of({video("av1.mp4")}, 3)).errors,
                ::testing::Each(HasSubstr("codec.unsupported")));
    GTEST_SKIP() << "FFmpeg has no AV1 decoder in software";
  }
  expect_cut("av1.mp4", 4);
}

TEST_P(Cutting, AGopMayBeLongerThanAllThatIsHeld) {
  const Reading cut = read(fresh_device(), input_of({video("h264-long-tail.h264")}, 2));
  expect_as_ffmpeg_has_it(cut, "h264-long-tail.h264");
  EXPECT_EQ(cut.said_of("cutting"), "2 decoders (pieces of about 100 frames)");
  EXPECT_EQ(cut.said_of("pieces"), "14 (on 2 of the decoders)");
}

TEST_P(Cutting, ACutIsGivenUpWhereTheDecodersDisagree) {
  const Reading cut = expect_as_with_one_decoder({video("h264-colours-linger.h264")}, 4);
  EXPECT_THAT(cut.said_of("pieces"), HasSubstr("given up"));
  EXPECT_GT(cut.pieces(), 1);
}

TEST_P(Cutting, AFileThatCannotBeCutSaysWhyInThePlanAndTheReport) {
  for (const auto& [name, reason] : {std::pair{"h264-intra-refresh.mp4", "no decoder can start"},
                                     std::pair{"h264-one-gop.mp4", "no decoder can start"},
                                     std::pair{"mpeg4.avi", "it is mpeg4"}}) {
    const Reading reading = expect_as_with_one_decoder({video(name)});
    EXPECT_EQ(reading.frames.size(), kFrames);
    EXPECT_EQ(reading.said_of("pieces"), "");
    EXPECT_THAT(reading.said_of("cutting"), AllOf(HasSubstr("one decoder"), HasSubstr(reason)));

    const Graph graph = Graph().add(nodes::VideoInput(video(name))).add(nodes::Output());
    EXPECT_THAT(graph.execution_plan({.device = Device::cpu()}).to_text(),
                HasSubstr(reading.said_of("cutting")));
  }
}

TEST_P(Cutting, SeveralFilesKeepTheirTurns) {
  const Reading cut = expect_as_with_one_decoder(
      {video("hevc.mp4"), video("h264-one-gop.mp4"), video("h264-size-change.h264")});
  EXPECT_EQ(cut.frames.size(), 3 * kFrames);
  EXPECT_EQ(cut.pieces(), 4);
}

TEST_P(Cutting, ItStopsWhileDecodersWait) {
  for (const int frames : {0, 1, 99, 100, 150}) {
    zerohop::Run run = start(fresh_device(), input_of({video("h264.mp4")}, 4));
    for (int frame = 0; frame < frames; ++frame) {
      ASSERT_EQ(run.pull().status, PullStatus::Sample);
    }
    run.stop();
    EXPECT_LT(run.stats().frames, kFrames);
    EXPECT_THAT(run.stats().errors, IsEmpty());
  }
}

TEST(CuttingMemory, LessOfItMeansFewerDecoders) {
  const auto read_with = [](int frames) {
    Reading reading =
        read(open_late_device(frames, 4 * kFrameBytes * frames), input_of({video("h264.mp4")}, 7));
    expect_as_ffmpeg_has_it(reading, "h264.mp4");
    return reading.said_of("cutting");
  };
  EXPECT_EQ(read_with(1000), "4 decoders (pieces of about 100 frames)");
  EXPECT_EQ(read_with(250), "2 decoders (pieces of about 100 frames; memory allows no more)");
  EXPECT_THAT(read_with(150), HasSubstr("one decoder (two pieces of 100 frames do not fit"));
}

TEST(CuttingMemory, FramesThatGrowStayWithinIt) {
  const std::size_t budget = 200 * kFrameBytes;
  const std::shared_ptr<DeviceContext> device = open_late_device(1, 4 * budget);
  const Reading reading = read(device, input_of({video("h264-grows.h264")}, 2));
  expect_as_ffmpeg_has_it(reading, "h264-grows.h264");
  EXPECT_EQ(reading.pieces(), 4);
  // The old pool and the new. Two hundred of the large frames would take five times the budget.
  EXPECT_LT(most_bytes_held(*device), 3 * budget);
}

/// With more, each decoder has several threads, and what it makes of damage varies from run to run.
auto use_two_cores() {
  cpu_set_t all;
  sched_getaffinity(0, sizeof(all), &all);
  cpu_set_t two = all;
  for (int core = 0; CPU_COUNT(&two) > 2; ++core) {
    CPU_CLR(core, &two);
  }
  sched_setaffinity(0, sizeof(two), &two);
  return ScopeExit([all] { sched_setaffinity(0, sizeof(all), &all); });
}

TEST(CuttingDamage, AKeyframeThatIsMendedWithEarlierFramesIsNoCut) {
  const auto restore_cores = use_two_cores();
  std::string file = read_file(video("h264.h264"));
  std::size_t keyframe = 0;
  for (int frame = 0; frame <= 100; frame += 25) {
    keyframe = file.find("\0\0\1\x65", keyframe + 1, 4);
  }
  file.replace(keyframe + 200, 200, 200, '\xFF');
  const ScratchFolder scratch;
  std::ofstream(scratch / "in.h264") << file;

  const Reading cut = read(open_late_device(1), input_of({scratch / "in.h264"}, 3));
  expect_same(cut, read(open_late_device(2), input_of({scratch / "in.h264"}, 1)));
  EXPECT_THAT(cut.said_of("pieces"), HasSubstr("cuts given up: 1"));
  EXPECT_EQ(cut.pieces(), 3);
}

/// Where damage leaves a hole, a decoder may show whatever its memory held before, which may be all
/// of another picture. So a frame counts only if one decoder gives a picture that is intact and
/// that it gives nowhere else.
void forget_spoilt_pictures(Reading& cut, Reading& whole, const std::string& name) {
  const std::vector<std::uint32_t> intact = as_ffmpeg_has_it(name).pixels;
  const std::vector<std::uint32_t> given = whole.pixels;
  for (std::size_t frame = 0; frame < std::min(given.size(), cut.pixels.size()); ++frame) {
    if (std::ranges::count(given, given[frame]) > std::ranges::count(intact, given[frame])) {
      cut.pixels[frame] = whole.pixels[frame] = 0;
    }
  }
}

/// Spoils bytes, loses some, or cuts the end off. The first tenth and an index at the end stay.
void damage(std::string& file, std::mt19937& random) {
  for (unsigned count = random() % 6; count > 0; --count) {
    const std::size_t start = file.size() / 10 + random() % (file.size() * 8 / 10);
    const std::size_t length = std::min<std::size_t>(1 + random() % 600, file.size() - start);
    if (const unsigned way = random() % 8; way < 5) {
      std::generate_n(file.begin() + start, length, [&] { return static_cast<char>(random()); });
    } else if (way < 7) {
      file.erase(start, 188 * (1 + length % 9));
    } else {
      file.resize(std::max(start, file.size() * 3 / 4));
    }
  }
}

TEST_P(Cutting, DamagedFilesGiveTheSameFramesAndErrors) {
  const auto restore_cores = use_two_cores();
  const ScratchFolder scratch;
  const std::array names{"h264.ts",           "h264.h264",        "h264-open-gop.ts",
                         "h264-open-gop.mkv", "hevc-open-gop.ts", "hevc-size-change.hevc",
                         "h264-fields.h264",  "vp9.webm",         "av1.mkv"};
  const char* const wanted = std::getenv("ZEROHOP_TEST_SEEDS");
  int cut_with_errors = 0;
  for (int seed = 0; seed < (wanted != nullptr ? std::stoi(wanted) : 27); ++seed) {
    const std::string name = names[seed % names.size()];
    SCOPED_TRACE(fmt::format("{} with the seed {}", name, seed));
    std::mt19937 random(seed);
    std::string file = read_file(video(name));
    damage(file, random);
    std::ofstream(scratch / name) << file;

    const int decoders = 2 + static_cast<int>(random() % 4);
    const int max_frames = random() % 4 == 0 ? 1 + static_cast<int>(random() % 300) : 2 * kFrames;
    const auto device =
        on_gpu() ? fresh_device() : open_late_device(seed, 4 * kFrameBytes * (220 + seed % 7 * 50));
    Reading cut = read(device, input_of({scratch / name}, decoders, max_frames));
    Reading whole = read(fresh_device(), input_of({scratch / name}, 1, max_frames));
    forget_spoilt_pictures(cut, whole, name);
    expect_same(cut, whole);
    cut_with_errors += cut.pieces() > 1 && !cut.errors.empty() ? 1 : 0;
  }
  EXPECT_GT(cut_with_errors, 3);
}

TEST_P(Cutting, RealSamples) {
  const char* const data = std::getenv("ZEROHOP_TEST_DATA");
  if (data == nullptr) {
    GTEST_SKIP() << "ZEROHOP_TEST_DATA is not set";
  }
  int files_cut = 0;
  for (const char* const folder : {"media", "video"}) {
    for (const fs::path& path : fs::directory_iterator(fs::path(data) / folder)) {
      SCOPED_TRACE(path);
      const Reading cut = read(fresh_device(), input_of({path}, 3, 200));
      expect_same(cut, read(fresh_device(), input_of({path}, 1, 200)));
      files_cut += cut.pieces() > 1 ? 1 : 0;
    }
  }
  EXPECT_GE(files_cut, 2);
}

}  // namespace
}  // namespace zerohop::testing
