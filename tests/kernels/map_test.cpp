#include <limits>
#include <numeric>

#include <gmock/gmock.h>

#include "core/image_layout.hpp"
#include "core/implementations.hpp"
#include "kernels/map/image_jobs.hpp"
#include "kernels/map/tensor_jobs.hpp"
#include "kernels/pixels/formats.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

// tests/cli/test_nodes.py holds the same formulas to OpenCV, ONNX Runtime and NumPy.

namespace zerohop::testing {
namespace {

using ::testing::ElementsAre;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

Color color_for(PixelFormat format) {
  if (format == PixelFormat::Nv12 || format == PixelFormat::I420) {
    return {ColorModel::Bt601, false};
  }
  return {format == PixelFormat::Gray ? ColorModel::Gray : ColorModel::Rgb};
}

template <class Job>
void run_on_host(const Job& job) {
  for (std::int64_t cell = 0; cell < job.grid.cells(); ++cell) {
    job.run(cell / job.grid.columns, cell % job.grid.columns);
  }
}

bool same_bytes(const Buffer& first, const Buffer& second) {
  return std::ranges::equal(std::span(first.data(), first.size()),
                            std::span(second.data(), second.size()));
}

class Map : public DeviceTest {
 protected:
  template <class Job>
  void run(const std::vector<Job>& jobs) const {
    make_on<Mapper<Job>>(queue())->enqueue(jobs);
    queue().synchronize();
  }

  Image blank_image(PixelFormat format, Size size) const {
    return packed_image(device().allocate(packed_bytes(format, size), Purpose::Device), format,
                        size, color_for(format));
  }

  Tensor blank(DataType type, const Shape& shape) const {
    return {device().allocate(shape.elements() * size_of(type), Purpose::Device), type, shape};
  }

  template <class T>
  Tensor tensor(DataType type, const Shape& shape, const std::vector<T>& values) const {
    return {upload(values), type, shape};
  }

  std::vector<std::uint8_t> resized_row(const std::vector<std::uint8_t>& row, int width,
                                        Interpolation interpolation) const {
    const Image source = packed_image(upload(row), PixelFormat::Gray,
                                      {static_cast<int>(row.size()), 1}, {ColorModel::Gray});
    const Image target = blank_image(PixelFormat::Gray, {width, 1});
    run<RenderJob>({RenderJob::resizing(source.view(), target.view(), {0, 0, target.size()},
                                        interpolation, 0)});
    return download<std::uint8_t>(target.buffer());
  }

  template <class To, class From>
  std::vector<To> cast(DataType from_type, const std::vector<From>& values, DataType type) const {
    const Tensor from = tensor(from_type, {std::ssize(values)}, values);
    const Tensor to = blank(type, from.shape());
    run<CastJob>({CastJob::of(from, to)});
    return download<To>(to.buffer());
  }

  template <class To>
  std::vector<To> quantized(const Tensor& from, DataType type,
                            const std::vector<Quantization>& entries, int axis = 0) const {
    const Buffer table = upload(entries);
    const Tensor to = blank(type, from.shape());
    run<QuantizeJob>({QuantizeJob::of(from, to, table, axis)});
    return download<To>(to.buffer());
  }

  std::vector<std::int64_t> arg_max(const Tensor& from, int axis) const {
    const Tensor to = blank(DataType::Int64, {from.shape().elements() / from.shape()[axis]});
    run<ArgMaxJob>({ArgMaxJob::of(from, to, axis)});
    return download<std::int64_t>(to.buffer());
  }
};

TEST_P(Map, EachInterpolationWeighsAsItIsDefined) {
  const std::vector<std::uint8_t> row{0, 30, 60, 240, 120, 90};
  EXPECT_THAT(resized_row(row, 2, Interpolation::Nearest), ElementsAre(30, 120));
  EXPECT_THAT(resized_row(row, 3, Interpolation::Bilinear), ElementsAre(15, 150, 105));
  EXPECT_THAT(resized_row(row, 2, Interpolation::Area), ElementsAre(30, 150));
  EXPECT_THAT(resized_row(row, 4, Interpolation::Area), ElementsAre(10, 50, 200, 100));
  EXPECT_THAT(resized_row({0, 100}, 4, Interpolation::Nearest), ElementsAre(0, 0, 100, 100));
  EXPECT_THAT(resized_row({0, 100}, 4, Interpolation::Bilinear), ElementsAre(0, 25, 75, 100));
  EXPECT_THAT(resized_row({0, 100}, 3, Interpolation::Area), ElementsAre(0, 50, 100));
}

TEST_P(Map, ABatchOfEveryLayoutAndSizeGetsTheHostsBytes) {
  const std::vector<Image> images = awkward_images();
  std::vector<Image> sources;
  sources.reserve(images.size());
  for (const Image& image : images) {
    sources.push_back(on_device(queue(), image));
  }
  for (const PixelFormat format : {PixelFormat::Rgb, PixelFormat::Bgr, PixelFormat::Gray,
                                   PixelFormat::Nv12, PixelFormat::I420}) {
    for (const Interpolation interpolation :
         {Interpolation::Nearest, Interpolation::Bilinear, Interpolation::Area}) {
      const auto job_of = [&](const Image& from, const Image& to) {
        const Placement placement = to.size().width % 3 == 0
                                        ? Placement::filling(from.size(), to.size())
                                        : Placement::of(from.size(), to.size(), Fit::Centred);
        return RenderJob::resizing(from.view(), to.view(), placement, interpolation, 114);
      };
      std::vector<Image> targets;
      std::vector<RenderJob> jobs;
      for (int index = 0; index < std::ssize(images); ++index) {
        targets.push_back(blank_image(format, {1 + index, 40 - index / 2}));
        jobs.push_back(job_of(sources[index], targets[index]));
      }
      run(jobs);
      for (int index = 0; index < std::ssize(images); ++index) {
        const Buffer& result = targets[index].buffer();
        const Image expected = relocated(targets[index], Buffer::allocate(result.size()));
        run_on_host(job_of(images[index], expected));
        ASSERT_TRUE(same_bytes(to_host(result), expected.buffer()))
            << "image " << index << ", format " << static_cast<int>(format) << ", interpolation "
            << static_cast<int>(interpolation);
      }
    }
  }
}

TEST_P(Map, RedHasTheStandardsLevelsInEachFormat) {
  const Image red =
      Image::from_rgb(upload<std::uint8_t>({255, 0, 0, 255, 0, 0, 255, 0, 0}), {3, 1});
  const auto as = [&](PixelFormat format) {
    const Image target = blank_image(format, red.size());
    EXPECT_EQ(closest_format(target.view()), format);
    run<RenderJob>({RenderJob::converting(red.view(), target.view())});
    return download<std::uint8_t>(target.buffer());
  };
  EXPECT_THAT(as(PixelFormat::Rgb), ElementsAre(255, 0, 0, 255, 0, 0, 255, 0, 0));
  EXPECT_THAT(as(PixelFormat::Bgr), ElementsAre(0, 0, 255, 0, 0, 255, 0, 0, 255));
  EXPECT_THAT(as(PixelFormat::Gray), ElementsAre(76, 76, 76));
  EXPECT_THAT(as(PixelFormat::Nv12), ElementsAre(81, 81, 81, 90, 240, 90, 240));
  EXPECT_THAT(as(PixelFormat::I420), ElementsAre(81, 81, 81, 90, 90, 240, 240));
}

TEST_P(Map, NormalizeOrdersAxesAndChannels) {
  const Image image = Image::from_rgb(upload<std::uint8_t>({10, 20, 30, 40, 50, 255}), {2, 1});
  const auto normalized = [&](const Normalization& how, DataType type) {
    const Tensor to = blank(type, how.shape_for(image.size()));
    run<NormalizeJob>({NormalizeJob::of(image.view(), to, how)});
    return to.buffer();
  };
  EXPECT_THAT(download<float>(normalized({.scale = 0.5F, .mean = {1, 2, 3}, .deviation = {1, 2, 4}},
                                         DataType::Float32)),
              ElementsAre(4, 19, 4, 11.5, 3, 31.125));
  EXPECT_THAT(download<std::int8_t>(normalized(
                  {.channels = PixelFormat::Bgr, .channels_last = true, .mean = {0, 0.25F, 128}},
                  DataType::Int8)),
              ElementsAre(30, 20, -118, 127, 50, -88));
  EXPECT_THAT(download<std::uint8_t>(normalized({.channels = PixelFormat::Gray}, DataType::UInt8)),
              ElementsAre(18, 70));
}

TEST_P(Map, CastTruncatesAndSaturatesNumbersAndWrapsIntegers) {
  constexpr auto kMost = std::numeric_limits<std::int64_t>::max();
  const std::vector<float> numbers{-1.9F, 1.9F, 300, -kInfinity, 1e30F, kNan, 0};
  EXPECT_THAT(cast<std::uint8_t>(DataType::Float32, numbers, DataType::UInt8),
              ElementsAre(0, 1, 255, 0, 255, 0, 0));
  EXPECT_THAT(cast<std::int64_t>(DataType::Float32, numbers, DataType::Int64),
              ElementsAre(-1, 1, 300, -kMost - 1, kMost, 0, 0));
  EXPECT_THAT(cast<std::uint8_t>(DataType::Float32, numbers, DataType::Bool),
              ElementsAre(1, 1, 1, 1, 1, 1, 0));

  const std::vector<std::int64_t> integers{200, -1, kMost - 1};
  EXPECT_THAT(cast<std::int8_t>(DataType::Int64, integers, DataType::Int8),
              ElementsAre(-56, -1, -2));
  EXPECT_EQ(cast<std::int64_t>(DataType::Int64, integers, DataType::Int64), integers);
  EXPECT_THAT(cast<std::uint16_t>(DataType::Float32, std::vector<float>{1, -2, 65504, 70000},
                                  DataType::Float16),
              ElementsAre(0x3C00, 0xC000, 0x7BFF, 0x7C00));
}

TEST_P(Map, ALongTensorIsCastToItsEnd) {
  std::vector<std::int32_t> values(2'500'001);
  std::iota(values.begin(), values.end(), 0);
  EXPECT_TRUE(
      std::ranges::equal(cast<std::int64_t>(DataType::Int32, values, DataType::Int64), values));
}

TEST_P(Map, AnEmptyTensorIsLeftAlone) {
  const Buffer memory = upload<float>({7});
  const Tensor empty(memory, DataType::Float32, {1, 0});
  run<CastJob>({CastJob::of(empty, {memory, DataType::Int32, {1, 0}})});
  EXPECT_THAT(download<float>(memory), ElementsAre(7));
}

TEST_P(Map, QuantizeRoundsHalvesToEvenAndSaturates) {
  const Tensor values =
      tensor<float>(DataType::Float32, {1, 7}, {1, 3, -1, -3, 1000, -kInfinity, kNan});
  EXPECT_THAT(quantized<std::uint8_t>(values, DataType::UInt8, {{2, 101}}),
              ElementsAre(101, 103, 101, 99, 255, 0, 101));
  EXPECT_THAT(quantized<std::int8_t>(values, DataType::Int8, {{2, 0}}),
              ElementsAre(0, 2, 0, -2, 127, -128, 0));
}

TEST_P(Map, DequantizeTakesAScaleForEachIndexOfAnAxis) {
  const Tensor steps = tensor<std::int8_t>(DataType::Int8, {2, 2, 2}, {0, 1, 2, 3, 4, 5, 6, -128});
  const std::vector<Quantization> table{{0.5F, 0}, {10, 1}};
  EXPECT_THAT(quantized<float>(steps, DataType::Float32, table, 1),
              ElementsAre(0, 0.5, 10, 20, 2, 2.5, 50, -1290));
  EXPECT_THAT(quantized<float>(steps, DataType::Float32, table, 2),
              ElementsAre(0, 0, 1, 20, 2, 40, 3, -1290));
}

TEST_P(Map, ArgMaxTakesTheFirstOfEqualsAndTheFirstNan) {
  const Tensor scores = tensor<float>(DataType::Float32, {1, 3, 3},
                                      {5, 7, 7, -kInfinity, -kInfinity, -kInfinity, 9, kNan, kNan});
  EXPECT_THAT(arg_max(scores, 2), ElementsAre(1, 0, 1));
  EXPECT_THAT(arg_max(scores, 1), ElementsAre(2, 2, 2));

  // No double tells these two apart.
  constexpr std::int64_t kLarge = std::int64_t{1} << 60;
  EXPECT_THAT(arg_max(tensor<std::int64_t>(DataType::Int64, {2}, {kLarge, kLarge + 1}), 0),
              ElementsAre(1));
}

ZEROHOP_TEST_ON_EVERY_DEVICE(Map);

}  // namespace
}  // namespace zerohop::testing
