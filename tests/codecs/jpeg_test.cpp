#include <turbojpeg.h>

#include "codecs/footage.hpp"
#include "core/cpu_device.hpp"
#include "media/jpeg/header.hpp"
#include "media/jpeg_compressor.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace zerohop::testing {
namespace {

/// libjpeg-turbo's reading of the planes. It must find nothing to warn of.
Image decoded(std::string_view file, Size size) {
  const Size padded{round_up(size.width, 2), round_up(size.height, 2)};
  const Image image = yuv420_image(Buffer::allocate(yuv420_bytes(padded)), size, kJpegColor);
  std::array<unsigned char*, 3> planes{};
  std::array<int, 3> pitches{};
  for (int index = 0; index < 3; ++index) {
    planes[index] = image.view().channels[index].data;
    pitches[index] = static_cast<int>(image.view().channels[index].y_stride);
  }
  const std::unique_ptr<void, int (*)(void*)> decoder(tjInitDecompress(), tjDestroy);
  const auto* const bytes = reinterpret_cast<const unsigned char*>(file.data());
  Size found;
  int subsampling = 0;
  tjDecompressHeader2(decoder.get(), const_cast<unsigned char*>(bytes), file.size(), &found.width,
                      &found.height, &subsampling);
  EXPECT_EQ(found, size);
  EXPECT_EQ(tjDecompressToYUVPlanes(decoder.get(), bytes, file.size(), planes.data(), size.width,
                                    pitches.data(), size.height, TJFLAG_ACCURATEDCT),
            0)
      << tjGetErrorStr2(decoder.get());
  return image;
}

/// The GPU's formulas, one block after another. There is a restart after every `interval` units.
std::string encoded_in_turn(const ImageView& image, int quality, int interval) {
  const jpeg::Header header(quality, interval);
  std::string file(header.size(), 0);
  header.write(image.size, file.data());

  unsigned byte = 1;
  const auto put = [&](const jpeg::Bits& bits) {
    for (int bit = bits.length - 1; bit >= 0; --bit) {
      byte = byte << 1 | (bits.value >> bit & 1);
      if (byte > 0xFF) {
        file += static_cast<char>(byte);
        file.append(byte == 0x1FF ? 1 : 0, 0);
        byte = 1;
      }
    }
  };
  std::array<int, 3> dcs{};
  const int units = jpeg::count_units(image.size);
  for (int unit = 0; unit < units; ++unit) {
    for (int block = 0; block < jpeg::kUnitBlocks; ++block) {
      const int plane = std::max(block - jpeg::kLumaBlocks + 1, 0);
      const jpeg::Tables& tables = header.tables()[plane == 0 ? 0 : 1];
      std::array<std::int16_t, jpeg::kBlockSamples> values{};
      jpeg::Coefficients coefficients{values.data()};
      jpeg::Block samples = jpeg::read_block(image, unit, block);
      coefficients.take(samples, tables);
      jpeg::code_block(coefficients, std::exchange(dcs[plane], values[0]), tables, put);
    }
    if (const bool is_last = unit + 1 == units; is_last || (unit + 1) % interval == 0) {
      while (byte != 1) {
        put({1, 1});
      }
      file += {'\xFF', static_cast<char>(is_last ? 0xD9 : 0xD0 + unit / interval % 8)};
      dcs = {};
    }
  }
  return file;
}

/// Each sample is black or white, by a rule of its place.
template <class Rule>
Image extremes(Size size, const Rule& is_white) {
  const Image image = yuv420_image(Buffer::allocate(yuv420_bytes(size)), size, kJpegColor);
  for (const Channel& channel : image.view().channels) {
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) {
        channel.at(x, y) = is_white(x >> channel.x_shift, y >> channel.y_shift) ? 255 : 0;
      }
    }
  }
  return image;
}

std::vector<Image> ragged_images() {
  return {waves({1, 1}, kJpegColor, 0), waves({17, 9}, kJpegColor, 1),
          waves({256, 16}, kJpegColor, 2), waves({1283, 725}, kJpegColor, 3)};
}

/// With the largest coefficients, the longest runs of zeros and the most bits.
std::vector<Image> extreme_images() {
  return {extremes({200, 120}, [](int x, int y) { return (x / 8 + y / 8) % 2 == 0; }),
          extremes({200, 120}, [](int x, int /*y*/) { return (x + 1) % 4 < 2; }),
          extremes({200, 120}, [](int x, int y) { return (x + y) % 2 == 0; }),
          extremes({640, 360}, [](int x, int y) { return (x * x + 3 * y * y + x * y) % 97 < 48; })};
}

constexpr int kInterval = 16;

TEST(JpegFormulas, GiveFilesAsTrueAndAsSmallAsLibjpegTurbos) {
  const auto cpu = open_cpu();
  for (const int quality : {1, 30, 90, 100}) {
    JpegCompressor library(*cpu, quality);
    for (const Image& image : ragged_images()) {
      SCOPED_TRACE(::testing::Message()
                   << "quality " << quality << ", width " << image.size().width);
      const std::string ours = encoded_in_turn(image.view(), quality, kInterval);
      const std::string_view theirs = library.compress(image.view());
      const auto likeness = [&](std::string_view file) {
        return std::min(psnr(decoded(file, image.size()), image), 50.0);
      };
      EXPECT_GT(likeness(ours), likeness(theirs) - 0.2);
      // Each restart has its marker, and three colours to state in full.
      const int restarts = jpeg::count_units(image.size()) / kInterval + 1;
      EXPECT_LT(std::ssize(ours),
                std::ssize(theirs) * 103 / 100 + std::ptrdiff_t{8} * restarts + 16);
    }
  }
}

TEST(JpegFormulas, KeepExtremesAtTheHighestQuality) {
  for (const Image& image : extreme_images()) {
    EXPECT_GT(psnr(decoded(encoded_in_turn(image.view(), 100, kInterval), image.size()), image),
              55);
  }
}

class GpuJpeg : public DeviceTest {};
ZEROHOP_TEST_ON(GpuJpeg, "cuda", "cuda_mapped");

TEST_P(GpuJpeg, WritesTheBytesThatTheFormulasGiveInTurn) {
  for (const int quality : {1, 90, 100}) {
    JpegCompressor compressor(device(), quality);
    for (const std::vector<Image>& images : {ragged_images(), extreme_images(), ragged_images()}) {
      for (const Image& image : images) {
        const Image uploaded = on_device(queue(), image);
        EXPECT_TRUE(compressor.compress(uploaded.view()) ==
                    encoded_in_turn(image.view(), quality, kInterval))
            << "quality " << quality << ", width " << image.size().width;
      }
    }
  }
}

}  // namespace
}  // namespace zerohop::testing
