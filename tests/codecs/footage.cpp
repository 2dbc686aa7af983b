#include "codecs/footage.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <random>
#include <stdexcept>

#include <fmt/format.h>

#include "core/files.hpp"
#include "core/image_layout.hpp"
#include "kernels/pixels/color.hpp"
#include "support/checks.hpp"
#include "support/images.hpp"

namespace zerohop::testing {
namespace {

namespace fs = std::filesystem;

void execute(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are our own, and need a shell.
  if (std::system(command.c_str()) != 0) {
    throw std::runtime_error("this failed: " + command);
  }
}

Buffer contents_of(const fs::path& path) {
  const std::string text = read_file(path);
  Buffer bytes = Buffer::allocate(text.size());
  std::memcpy(bytes.data(), text.data(), text.size());
  return bytes;
}

std::vector<Image> raw_frames(const fs::path& path, Size size, int chroma_shift) {
  const Buffer all = contents_of(path);
  const std::size_t luma = static_cast<std::size_t>(size.width) * size.height;
  const std::size_t chroma = luma >> (2 * chroma_shift);
  std::vector<Image> frames;
  for (std::size_t start = 0; start < all.size(); start += luma + 2 * chroma) {
    const Buffer frame = all.slice(start, luma + 2 * chroma);
    auto* const first = frame.as<std::uint8_t>();
    const auto plane = [&](std::size_t offset, int shift) {
      return Channel{first + offset, 1, size.width >> shift, shift, shift};
    };
    const std::array planes{plane(0, 0), plane(luma, chroma_shift),
                            plane(luma + chroma, chroma_shift)};
    frames.emplace_back(frame, ImageView{size, {ColorModel::Bt601, false}, planes});
  }
  return frames;
}

}  // namespace

const fs::path& streams_folder() {
  static const ScratchFolder scratch;
  static const fs::path folder = []() -> fs::path {
    if (const char* const given = std::getenv("ZEROHOP_TEST_STREAMS")) {
      return given;
    }
    execute(fmt::format("'{}' '{}'", ZEROHOP_MAKE_STREAMS, scratch.path().string()));
    return scratch.path();
  }();
  return folder;
}

Recording Recording::named(const std::string& name, Size size, int chroma_shift) {
  const std::string stem = streams_folder() / name;
  const Codec codec = name.starts_with("hevc") ? Codec::Hevc : Codec::H264;
  const Buffer bytes = contents_of(stem + ".bin");
  Recording recording{.frames = raw_frames(stem + ".yuv", size, chroma_shift)};

  std::map<std::int64_t, std::size_t> entry_by_time;
  std::ifstream table(stem + ".csv");
  std::size_t offset = 0;
  std::int64_t time = 0;
  std::size_t length = 0;
  char comma = 0;
  for (std::string flags; table >> time >> comma >> length >> comma >> flags; offset += length) {
    entry_by_time[time] = recording.entries.size();
    recording.entries.push_back({{bytes.slice(offset, length), codec, flags.starts_with('K')}});
  }
  for (int shown = 0; const auto& [ignored, entry] : entry_by_time) {
    recording.entries[entry].shown = shown++;
  }
  EXPECT_EQ(offset, bytes.size());
  EXPECT_EQ(recording.entries.size(), recording.frames.size());
  return recording;
}

Image waves(Size size, Color color, std::int64_t frame, int seed) {
  Image image = yuv420_image(Buffer::allocate(yuv420_bytes(size)), size, color);
  std::memset(image.buffer().data(), 0, image.buffer().size());
  std::minstd_rand grain(1 + frame);
  for (int index = 0; index < 3; ++index) {
    const double height = index == 0 ? 70 : 15;
    for (int y = 0; y < size.height; ++y) {
      const double down = height * std::cos(y / 17.0 + index + 2 * seed);
      for (int x = 0; x < size.width; ++x) {
        const double across = std::sin(static_cast<double>(x + 3 * frame) / 13);
        image.view().channels[index].at(x, y) =
            std::lround(124 + across * down) + static_cast<int>(grain() % 8);
      }
    }
  }
  return image;
}

double psnr(const Image& first, const Image& second) {
  const std::vector<std::uint8_t> ours = values_of(first);
  const std::vector<std::uint8_t> theirs = values_of(second);
  double squares = 0;
  for (std::size_t index = 0; index < ours.size(); ++index) {
    const int difference = ours[index] - theirs.at(index);
    squares += difference * difference;
  }
  return 10 * std::log10(255.0 * 255 * static_cast<double>(ours.size()) / squares);
}

Image in_rgb(const Image& image) {
  const Size size = image.size();
  Image rgb = Image::from_rgb(Buffer::allocate(std::size_t{3} * size.width * size.height), size);
  const SourceImage source = SourceImage::of(image.view(), rgb.view().color);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      for (int index = 0; index < 3; ++index) {
        rgb.view().channels[index].at(x, y) =
            to_level(source.transform.channel(index, source.at(x, y)));
      }
    }
  }
  return rgb;
}

Playback Playback::of(std::span<const Sample> samples, Size size) {
  const ScratchFolder folder;
  std::string bytes;
  for (const Sample& sample : samples) {
    bytes.append(sample.packet().data.as<char>(), sample.packet().data.size());
  }
  write_file_atomically(folder / "stream", bytes);

  const std::map<Codec, std::string> formats{
      {Codec::H264, "h264"}, {Codec::Hevc, "hevc"}, {Codec::Mjpeg, "jpeg_pipe"}};
  execute(fmt::format(
      "cd '{0}' && ffmpeg -nostdin -v error -xerror -f {1} -i stream -fps_mode passthrough "
      "-f rawvideo frames && ffprobe -v error -f {1} -show_entries frame=key_frame stream >keys",
      folder.path().string(), formats.at(samples.front().packet().codec)));

  Playback playback{.frames = raw_frames(folder / "frames", size, 1)};
  std::ifstream keys(folder / "keys");
  for (std::string line; keys >> line;) {
    if (line.starts_with("key_frame=")) {
      playback.keyframes.push_back(line.ends_with('1'));
    }
  }
  return playback;
}

}  // namespace zerohop::testing
