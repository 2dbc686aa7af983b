#include <cmath>

#include "core/half.hpp"
#include "core/image_layout.hpp"
#include "core/implementations.hpp"
#include "kernels/preprocess/preprocessor.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

// These hold each device to the plain formula. tests/cli holds that to OpenCV, Pillow and FFmpeg.

namespace zerohop::testing {
namespace {

constexpr Size kInput{70, 44};

class Preprocess : public DeviceTest {
 protected:
  /// Channels innermost and padded to `channels`; or planes, when that is 0.
  Tensor make_input(int batch, DataType type, int channels) const {
    const std::int64_t pixels = std::int64_t{kInput.width} * kInput.height;
    const Shape strides = channels == 0
                              ? Shape{3 * pixels, pixels, kInput.width, 1}
                              : Shape{channels * pixels, 1, channels * kInput.width, channels};
    const Buffer zeros = upload(std::vector<std::uint8_t>(batch * strides[0] * size_of(type)));
    return {zeros, type, {batch, 3, kInput.height, kInput.width}, strides};
  }

  /// Returns `input` on the host, filled from `images`.
  Tensor run(const std::vector<Image>& images, const Tensor& input, const InputFormat& format) {
    std::vector<Image> uploaded;
    std::vector<PreprocessJob> jobs;
    for (const Image& image : images) {
      uploaded.push_back(on_device(queue(), image));
      jobs.push_back(PreprocessJob::of(uploaded.back().view(), kInput, format));
    }
    const auto preprocessor = make_on<Preprocessor>(queue(), {input, format});
    preprocessor->enqueue(jobs);
    return {to_host(input.buffer()), input.type(), input.shape(), input.strides()};
  }

  static float value_at(const Tensor& tensor, int item, int channel, int x, int y) {
    const Shape& strides = tensor.strides();
    const auto index = item * strides[0] + channel * strides[1] + y * strides[2] + x * strides[3];
    return tensor.type() == DataType::Float32 ? tensor.data<float>()[index]
                                              : static_cast<float>(tensor.data<Half>()[index]);
  }

  static void expect_plain_formula(const Tensor& result, int item, const Image& image,
                                   const InputFormat& format) {
    const PreprocessJob job = PreprocessJob::of(image.view(), kInput, format);
    const Placement& placed = job.placement;
    int off_by_one = 0;
    for (int index = 0; index < 3 * kInput.width * kInput.height; ++index) {
      const int channel = index % 3;
      const int x = index / 3 % kInput.width;
      const int y = index / 3 / kInput.width;
      int level = format.padding;
      if (placed.covers(x, y)) {
        const Pixel pixel =
            resample(job.source, placed.size, x - placed.left, y - placed.top, format.filter);
        level = to_level(job.source.transform.channel(channel, pixel));
      }
      const float error =
          (value_at(result, item, channel, x, y) - format.normalised(channel, level)) /
          format.gain[channel];
      ASSERT_LT(std::abs(error), 1.3F) << "item " << item << " at " << x << ", " << y;
      off_by_one += std::abs(error) > 0.5F ? 1 : 0;
    }
    // Sums in another order can round a half the other way.
    EXPECT_LT(off_by_one, 3 * kInput.width * kInput.height / 20) << "item " << item;
  }
};

std::vector<Image> images_of_every_kind() {
  std::vector<Image> images;
  for (const Layout layout : {Layout::Rgb, Layout::Gray, Layout::Nv12, Layout::Yuv420}) {
    for (const Size size : {Size{321, 241}, Size{1, 1}, Size{13, 90}, kInput}) {
      images.push_back(noise_image(layout, size, images.size()));
    }
    images.push_back(upright(noise_image(layout, {50, 36}, 7), {true, true, false}));
    images.push_back(upright(noise_image(layout, {51, 37}, 8), {false, true, true}));
  }
  return images;
}

TEST_P(Preprocess, MatchesThePlainFormulaForEveryLayout) {
  const std::vector<Image> images = images_of_every_kind();
  const int batch = static_cast<int>(images.size());
  const std::vector<InputFormat> formats{
      {.padding = 114, .gain = {1 / 255.0F, 1 / 255.0F, 1 / 255.0F}},
      {.fit = Fit::Corner, .padding = 114, .bgr = true},
      {.fit = Fit::Stretch,
       .filter = Filter::Antialiased,
       .gain = {0.017F, 0.018F, 0.019F},
       .offset = {-2.1F, -2.0F, -1.8F}}};
  for (const InputFormat& format : formats) {
    for (const Tensor& input :
         {make_input(batch, DataType::Float32, 0), make_input(batch, DataType::Float16, 0),
          make_input(batch, DataType::Float16, 4), make_input(batch, DataType::Float16, 8)}) {
      const Tensor result = run(images, input, format);
      for (int item = 0; item < batch; ++item) {
        expect_plain_formula(result, item, images[item], format);
      }
    }
  }
}

TEST_P(Preprocess, MatchesThePlainFormulaForCroppedViews) {
  const std::vector<Image> images = awkward_images();
  const int batch = static_cast<int>(images.size());
  for (const Filter filter : {Filter::Bilinear, Filter::Antialiased}) {
    const Tensor result = run(images, make_input(batch, DataType::Float32, 0), {.filter = filter});
    for (int item = 0; item < batch; ++item) {
      expect_plain_formula(result, item, images[item], {.filter = filter});
    }
  }
}

TEST_P(Preprocess, AnImageOfTheRightSizeArrivesUntouched) {
  const Image image = noise_image(Layout::Rgb, kInput, 3);
  const Tensor result = run({image}, make_input(1, DataType::Float32, 0), {.bgr = true});
  for (int y = 0; y < kInput.height; ++y) {
    for (int x = 0; x < kInput.width; ++x) {
      ASSERT_EQ(value_at(result, 0, 0, x, y), image.view().channels[2].at(x, y));
      ASSERT_EQ(value_at(result, 0, 2, x, y), image.view().channels[0].at(x, y));
    }
  }
}

ZEROHOP_TEST_ON_EVERY_DEVICE(Preprocess);

TEST(Placement, RoundsAsTheTrainingCodeDoes) {
  const Placement odd = Placement::of({640, 427}, {640, 640}, Fit::Centred);
  EXPECT_EQ(odd.top, 106);
  EXPECT_EQ(odd.size, (Size{640, 427}));
  // 725 / 2 lies on a half, which Python rounds to the even side.
  EXPECT_EQ(Placement::of({1280, 725}, {640, 640}, Fit::Centred).size, (Size{640, 362}));
  EXPECT_EQ(Placement::of({640, 427}, {416, 416}, Fit::Corner).size, (Size{416, 277}));
  EXPECT_EQ(Placement::of({5000, 1}, {640, 640}, Fit::Centred).size, (Size{640, 1}));
}

}  // namespace
}  // namespace zerohop::testing
