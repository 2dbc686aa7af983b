#include "zerohop/opencv.hpp"

#include <numeric>

#include "core/image_layout.hpp"
#include "support/checks.hpp"
#include "support/images.hpp"

namespace zerohop::testing {
namespace {

using opencv::to_image;
using opencv::to_mat;
using opencv::to_tensor;

cv::Mat noise(int type) {
  cv::Mat mat(30, 41, type);
  cv::RNG(1).fill(mat, cv::RNG::UNIFORM, 0, 127);
  return mat;
}

bool same_values(const cv::Mat& first, const cv::Mat& second) {
  return first.type() == second.type() && first.size == second.size &&
         cv::norm(first, second, cv::NORM_INF) == 0;
}

Tensor counting(const Shape& shape, const Shape& strides) {
  const Buffer buffer = Buffer::allocate(64 * sizeof(int));
  std::iota(buffer.as<int>(), buffer.as<int>() + 64, 0);
  return {buffer, DataType::Int32, shape, strides};
}

TEST(OpenCv, AMatrixsChannelsAreBlueGreenRed) {
  const cv::Mat mat(2, 2, CV_8UC4, cv::Scalar(1, 2, 3, 4));
  EXPECT_THAT(values_of(to_image(mat(cv::Rect(1, 1, 1, 1)))), ::testing::ElementsAre(3, 2, 1));
  EXPECT_EQ(to_image(noise(CV_8UC1)).view().color.model, ColorModel::Gray);
}

TEST(OpenCv, ImagesAndTheirRegionsGoBothWaysWithoutACopy) {
  for (const int type : {CV_8UC1, CV_8UC3, CV_8UC4}) {
    const cv::Mat whole = noise(type);
    for (const cv::Mat& mat : {whole, whole(cv::Rect(3, 5, 38, 25)), whole.row(7), whole.col(7)}) {
      const Image image = to_image(mat);
      EXPECT_EQ(image.size(), (Size{mat.cols, mat.rows}));
      const cv::Mat back = to_mat(image);
      EXPECT_EQ(back.data, mat.data);
      EXPECT_TRUE(same_values(back, mat));
    }
  }
}

TEST(OpenCv, EachSideKeepsTheOthersMemoryAlive) {
  const cv::Mat mat = noise(CV_8UC3);
  Image image = to_image(mat);
  EXPECT_EQ(mat.u->refcount, 2);
  image = {};
  EXPECT_EQ(mat.u->refcount, 1);

  cv::Mat region = to_mat(to_image(mat))(cv::Rect(1, 1, 5, 5));
  EXPECT_EQ(mat.u->refcount, 2);
  region.create(9, 9, CV_32F);
  EXPECT_EQ(mat.u->refcount, 1);

  cv::Mat elements = to_mat(to_tensor(mat));
  EXPECT_EQ(mat.u->refcount, 2);
  elements.release();
  EXPECT_EQ(mat.u->refcount, 1);
}

TEST(OpenCv, OtherLayoutsAreCopiedToBgr) {
  const Image rgb = noise_image(Layout::Rgb, {7, 5}, 1);
  EXPECT_EQ(values_of(to_image(to_mat(rgb))), values_of(rgb));

  for (const int type : {CV_8UC1, CV_8UC3}) {
    cv::Mat turned;
    cv::rotate(noise(type), turned, cv::ROTATE_90_CLOCKWISE);
    EXPECT_TRUE(same_values(to_mat(upright(to_image(noise(type)), {true, true, false})), turned));
  }

  const Image bgra = to_image(noise(CV_8UC4));
  const Image short_of_alpha(bgra.buffer().slice(0, bgra.buffer().size() - 1), bgra.view());
  EXPECT_EQ(to_mat(short_of_alpha).type(), CV_8UC3);
  EXPECT_EQ(values_of(to_image(to_mat(short_of_alpha))), values_of(bgra));
}

TEST(OpenCv, TensorsGoBothWaysWithoutACopy) {
  for (const int type : {CV_8U, CV_8S, CV_32S, CV_16F, CV_32F, CV_64F}) {
    const cv::Mat region = noise(type)(cv::Rect(3, 5, 20, 10));
    const Tensor tensor = to_tensor(region);
    EXPECT_EQ(size_of(tensor.type()), region.elemSize());
    EXPECT_EQ(tensor.strides(), (Shape{41, 1}));
    EXPECT_EQ(to_mat(tensor).data, region.data);
    EXPECT_TRUE(same_values(to_mat(tensor), region));
  }
  EXPECT_EQ(to_tensor(noise(CV_32FC3)).shape(), (Shape{30, 41, 3}));

  const cv::Mat blob(std::vector{1, 3, 4, 5}, CV_32F, cv::Scalar(2));
  EXPECT_EQ(to_tensor(blob).shape(), (Shape{1, 3, 4, 5}));
  EXPECT_TRUE(to_tensor(blob).is_dense());
  EXPECT_EQ(to_mat(to_tensor(blob)).data, blob.data);
  EXPECT_TRUE(same_values(to_mat(to_tensor(blob)), blob));
}

TEST(OpenCv, ATensorOfAnyRankAndStridesGivesItsValues) {
  const auto matrix = [](int rows, const std::vector<int>& values) {
    return cv::Mat(values, /*copyData=*/true).reshape(1, rows);
  };
  EXPECT_TRUE(same_values(to_mat(counting({}, {})), matrix(1, {0})));
  EXPECT_TRUE(same_values(to_mat(counting({3}, {1})), matrix(1, {0, 1, 2})));
  EXPECT_TRUE(same_values(to_mat(counting({3}, {2})), matrix(1, {0, 2, 4})));
  EXPECT_TRUE(same_values(to_mat(counting({2, 3}, {1, 2})), matrix(2, {0, 2, 4, 1, 3, 5})));
  EXPECT_TRUE(same_values(to_mat(counting({2, 2}, {0, 1})), matrix(2, {0, 1, 0, 1})));
  EXPECT_TRUE(to_mat(counting({2, 0}, {1, 1})).empty());
}

TEST(OpenCv, WhatHasNoCounterpartIsRefused) {
  const auto refused = [](const char* words) { return fails_with("misconfig.opencv", words); };
  const Buffer on_gpu(std::make_shared<double>(), 8, Memory::Device, Device::cuda());
  EXPECT_THAT([] { to_image({}); }, refused("empty"));
  EXPECT_THAT([] { to_image(noise(CV_32FC3)); }, refused("CV_32FC3"));
  EXPECT_THAT([] { to_tensor(noise(CV_16U)); }, refused("CV_16UC1"));
  EXPECT_THAT([] { to_mat(noise_image(Layout::Nv12, {4, 4}, 1)); }, refused("ColorConvert"));
  EXPECT_THAT([] { to_mat(Tensor::allocate(DataType::Int64, {2})); }, refused("int64 [2]"));
  EXPECT_THAT([&] { to_mat(Image::from_rgb(on_gpu, {1, 1})); }, refused("GPU"));
  EXPECT_THAT([&] { to_mat(Tensor(on_gpu, DataType::Float32, {1})); }, refused("GPU"));
  EXPECT_TRUE(to_mat(Image()).empty());
}

}  // namespace
}  // namespace zerohop::testing
