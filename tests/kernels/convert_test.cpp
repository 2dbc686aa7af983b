#include "core/image_layout.hpp"
#include "core/implementations.hpp"
#include "kernels/convert/converter.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace zerohop::testing {
namespace {

class Convert : public DeviceTest {
 protected:
  Image convert(const Image& image, Size size, Color color) {
    const Image source = on_device(queue(), image);
    const Image target =
        yuv420_image(device().allocate(yuv420_bytes(size), Purpose::Device), size, color);
    const ConvertJob job = ConvertJob::of(source.view(), target.view());
    const auto converter = make_on<Converter>(queue());
    converter->enqueue({&job, 1});
    return on_host(queue(), target);
  }

  static Image by_plain_formula(const Image& image, Size size, Color color) {
    Image target = yuv420_image(Buffer::allocate(yuv420_bytes(size)), size, color);
    const ConvertJob job = ConvertJob::of(image.view(), target.view());
    for (int y = 0; y < size.height; y += 2) {
      for (int x = 0; x < size.width; x += 2) {
        convert_block_at(job, x, y);
      }
    }
    return target;
  }
};

TEST_P(Convert, GivesThePlainFormulasBytesForEveryLayoutAndSize) {
  const std::vector<std::pair<Size, Size>> sizes{
      {{608, 34}, {608, 34}}, {{321, 41}, {321, 41}}, {{321, 41}, {322, 42}}, {{1, 1}, {1, 1}},
      {{1, 1}, {16, 16}},     {{90, 40}, {64, 64}},   {{64, 30}, {64, 64}}};
  for (const Layout layout :
       {Layout::Rgb, Layout::Gray, Layout::Nv12, Layout::Yuv420, Layout::Yuv444}) {
    for (const auto& [from, to] : sizes) {
      const Image stored = noise_image(layout, from, from.width);
      for (const Image& image : {stored, upright(stored, {false, true, true})}) {
        EXPECT_TRUE(values_of(convert(image, to, kJpegColor)) ==
                    values_of(by_plain_formula(image, to, kJpegColor)))
            << "layout " << static_cast<int>(layout) << ", width " << from.width;
      }
    }
  }
}

TEST_P(Convert, GivesThePlainFormulasBytesForCroppedViews) {
  int index = 0;
  for (const Image& image : awkward_images()) {
    EXPECT_TRUE(values_of(convert(image, image.size(), kJpegColor)) ==
                values_of(by_plain_formula(image, image.size(), kJpegColor)))
        << "image " << index;
    ++index;
  }
}

TEST_P(Convert, ChangesNothingWhenTheColoursAreTheSame) {
  const Image image = noise_image(Layout::Nv12, {64, 48}, 1, kJpegColor);
  EXPECT_TRUE(values_of(convert(image, image.size(), kJpegColor)) == values_of(image));
}

TEST_P(Convert, GivesTheStandardsLevelsForRedAndForItsBars) {
  const Buffer red = Buffer::allocate(3);
  std::copy_n(std::array<std::uint8_t, 3>{255, 0, 0}.begin(), 3, red.as<std::uint8_t>());
  const auto levels = [&](Color color, int x) {
    const Image result = convert(Image::from_rgb(red, {1, 1}), {12, 4}, color);
    const auto& channels = result.view().channels;
    return std::array<int, 3>{channels[0].at(x, 0), channels[1].at(x, 0), channels[2].at(x, 0)};
  };
  EXPECT_EQ(levels({ColorModel::Bt601, false}, 6), (std::array{81, 90, 240}));
  EXPECT_EQ(levels({ColorModel::Bt709, false}, 6), (std::array{63, 102, 240}));
  EXPECT_EQ(levels({ColorModel::Bt2020, false}, 6), (std::array{74, 97, 240}));
  EXPECT_EQ(levels(kJpegColor, 6), (std::array{76, 85, 255}));
  EXPECT_EQ(levels({ColorModel::Bt709, false}, 0), (std::array{16, 128, 128}));
}

ZEROHOP_TEST_ON_EVERY_DEVICE(Convert);

}  // namespace
}  // namespace zerohop::testing
