#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <opencv2/core.hpp>

#include "zerohop/error.hpp"
#include "zerohop/image.hpp"
#include "zerohop/tensor.hpp"

// Converts between cv::Mat and zerohop's views. A program that includes it links OpenCV 4's core
// itself. Where a result shares memory, it also keeps that memory alive, unless a cv::Mat was made
// over memory that OpenCV does not own.

namespace zerohop::opencv {

/// Shares the pixels of an 8-bit grey, BGR or BGRA matrix, or of a region of one. Alpha is ignored.
/// cv::VideoCapture writes over the matrix that it is given, so give it a new one for each frame.
Image to_image(const cv::Mat& mat);

/// Shares a matrix's elements. The shape is its dimensions, and then its channels if it has
/// several.
Tensor to_tensor(const cv::Mat& mat);

/// Grey, BGR and BGRA rows are shared, so clone the result before drawing on it. Any other layout
/// of grey or RGB is copied, to grey or BGR. For video's YUV, put ColorConvert in the graph.
cv::Mat to_mat(const Image& image);

/// A matrix of one channel with the tensor's shape, or one row for fewer than two axes. It shares
/// the elements if their strides are row-major. Bool becomes CV_8U; OpenCV has no type for Int64.
cv::Mat to_mat(const Tensor& tensor);

namespace detail {

inline constexpr std::array<std::pair<DataType, int>, 7> kDepths{{{DataType::UInt8, CV_8U},
                                                                  {DataType::Int8, CV_8S},
                                                                  {DataType::Int32, CV_32S},
                                                                  {DataType::Float16, CV_16F},
                                                                  {DataType::Float32, CV_32F},
                                                                  {DataType::Float64, CV_64F},
                                                                  {DataType::Bool, CV_8U}}};

inline Error refusal(const std::string& seen, const std::string& expected, std::string remedy) {
  return Error("misconfig.opencv", "the conversion needs " + expected + ", and gets " + seen,
               std::move(remedy))
      .with_values(seen, expected);
}

inline void require_on_host(const Buffer& buffer) {
  if (!buffer.host_readable()) {
    throw refusal("GPU memory", "host memory", "have Output deliver a Copy or a Loan");
  }
}

/// From the matrix's first element to its last.
inline Buffer buffer_of(const cv::Mat& mat) {
  if (mat.empty()) {
    throw refusal("an empty matrix", "a matrix with elements", "check that it was read");
  }
  std::size_t bytes = mat.elemSize();
  for (int axis = 0; axis < mat.dims; ++axis) {
    bytes += (mat.size[axis] - 1) * mat.step[axis];
  }
  return {std::shared_ptr<void>(std::make_shared<cv::Mat>(mat), mat.data), bytes};
}

/// OpenCV calls it when the last matrix that shares a Buffer has gone. It allocates for none.
class BufferReleaser final : public cv::MatAllocator {
 public:
  cv::UMatData* allocate(int /*dims*/, const int* /*sizes*/, int /*type*/, void* /*data*/,
                         std::size_t* /*step*/, cv::AccessFlag /*flags*/,
                         cv::UMatUsageFlags /*usage*/) const override {
    return nullptr;
  }

  bool allocate(cv::UMatData* /*data*/, cv::AccessFlag /*flags*/,
                cv::UMatUsageFlags /*usage*/) const override {
    return false;
  }

  void deallocate(cv::UMatData* data) const override {
    delete static_cast<Buffer*>(data->userdata);
    delete data;
  }
};

/// Gives a matrix that lies in `buffer` a share in it.
inline cv::Mat sharing(cv::Mat mat, const Buffer& buffer) {
  // Never destroyed, because a static matrix may outlive it.
  static const auto* const releaser = new BufferReleaser();
  auto share = std::make_unique<Buffer>(buffer);
  mat.u = new cv::UMatData(releaser);
  mat.u->currAllocator = releaser;
  mat.u->data = mat.u->origdata = mat.data;
  mat.u->size = mat.dataend - mat.data;
  mat.u->userdata = share.release();
  mat.u->refcount = 1;
  return mat;
}

/// The number of channels of a matrix that can lie over the image as it is, or 0.
inline int channels_in_place(const Image& image) {
  const ImageView& view = image.view();
  const int used = view.color.model == ColorModel::Gray ? 1 : 3;
  const Channel& first = view.channels[used - 1];
  const std::ptrdiff_t step = first.x_stride;
  bool fits = step == used || (used == 3 && step == 4);
  for (int offset = 0; offset < used; ++offset) {
    const Channel& channel = view.channels[used - 1 - offset];
    fits = fits && channel.data == first.data + offset && channel.x_stride == step &&
           channel.y_stride == first.y_stride && channel.x_shift == 0 && channel.y_shift == 0;
  }
  // The last pixel's alpha is no part of the image, so it may lie beyond the buffer.
  const std::ptrdiff_t row = step * view.size.width;
  const std::ptrdiff_t end = first.data - image.buffer().as<std::uint8_t>() +
                             (view.size.height - 1) * first.y_stride + row;
  fits = fits && first.y_stride >= row && std::cmp_less_equal(end, image.buffer().size());
  return fits ? static_cast<int>(step) : 0;
}

inline cv::Mat copy_of(const ImageView& view) {
  const int channels = view.color.model == ColorModel::Gray ? 1 : 3;
  cv::Mat mat(view.size.height, view.size.width, CV_8UC(channels));
  std::uint8_t* next = mat.data;
  for (int y = 0; y < mat.rows; ++y) {
    for (int x = 0; x < mat.cols; ++x) {
      for (int channel = channels - 1; channel >= 0; --channel) {
        *next++ = view.channels[channel].at(x, y);
      }
    }
  }
  return mat;
}

/// Fills a dense matrix of the tensor's size.
inline void copy_elements(const Tensor& tensor, cv::Mat& mat) {
  const std::size_t bytes = mat.elemSize();
  for (std::int64_t element = 0; element < tensor.shape().elements(); ++element) {
    std::int64_t offset = 0;
    std::int64_t rest = element;
    for (int axis = tensor.shape().rank() - 1; axis >= 0; --axis) {
      offset += rest % tensor.shape()[axis] * tensor.strides()[axis];
      rest /= tensor.shape()[axis];
    }
    std::memcpy(mat.data + element * bytes, tensor.buffer().data() + offset * bytes, bytes);
  }
}

}  // namespace detail

inline Image to_image(const cv::Mat& mat) {
  Buffer buffer = detail::buffer_of(mat);
  const int type = mat.type();
  if (mat.dims != 2 || (type != CV_8UC1 && type != CV_8UC3 && type != CV_8UC4)) {
    throw detail::refusal(std::to_string(mat.dims) + "-D " + cv::typeToString(type),
                          "2-D CV_8UC1, CV_8UC3 or CV_8UC4", "convert it, or use to_tensor");
  }
  const bool is_gray = type == CV_8UC1;
  ImageView view{{mat.cols, mat.rows}, {is_gray ? ColorModel::Gray : ColorModel::Rgb}, {}};
  for (int channel = 0; channel < 3; ++channel) {
    view.channels[channel] = {mat.data + (is_gray ? 0 : 2 - channel), mat.channels(),
                              static_cast<std::ptrdiff_t>(mat.step[0])};
  }
  return {std::move(buffer), view};
}

inline Tensor to_tensor(const cv::Mat& mat) {
  Buffer buffer = detail::buffer_of(mat);
  const auto* const known =
      std::ranges::find(detail::kDepths, mat.depth(), &std::pair<DataType, int>::second);
  if (known == detail::kDepths.end()) {
    throw detail::refusal(cv::typeToString(mat.type()), "a type that a tensor can have",
                          "convert it to CV_32S");
  }
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  for (int axis = 0; axis < mat.dims; ++axis) {
    shape.push_back(mat.size[axis]);
    strides.push_back(static_cast<std::int64_t>(mat.step1(axis)));
  }
  if (mat.channels() > 1) {
    shape.push_back(mat.channels());
    strides.push_back(1);
  }
  return {std::move(buffer), known->first, Shape(shape), Shape(strides)};
}

inline cv::Mat to_mat(const Image& image) {
  if (!image) {
    return {};
  }
  detail::require_on_host(image.buffer());
  const ImageView& view = image.view();
  if (view.color.model != ColorModel::Rgb && view.color.model != ColorModel::Gray) {
    throw detail::refusal("a YUV image", "an RGB or grey one",
                          "put a ColorConvert to PixelFormat::Bgr before the output");
  }
  const int channels = detail::channels_in_place(image);
  if (channels == 0) {
    return detail::copy_of(view);
  }
  const Channel& first = view.channels[channels == 1 ? 0 : 2];
  return detail::sharing(
      cv::Mat(view.size.height, view.size.width, CV_8UC(channels), first.data, first.y_stride),
      image.buffer());
}

inline cv::Mat to_mat(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  if (!tensor || shape.elements() == 0) {
    return {};
  }
  detail::require_on_host(tensor.buffer());
  const auto* const known =
      std::ranges::find(detail::kDepths, tensor.type(), &std::pair<DataType, int>::first);
  const auto is_too_long = [](std::int64_t extent) {
    return extent > std::numeric_limits<int>::max();
  };
  if (known == detail::kDepths.end() || std::ranges::any_of(shape, is_too_long)) {
    throw detail::refusal(std::string(to_string(tensor.type())) + " " + to_string(shape),
                          "a type and a shape that a matrix can have",
                          "cast int64 to int32, and keep each extent within an int");
  }
  const int dims = std::max(shape.rank(), 2);
  std::vector<int> sizes(dims, 1);
  std::vector<std::size_t> steps(dims);
  const std::size_t bytes = size_of(tensor.type());
  bool is_row_major = true;
  // The least step that clears the axes after this one.
  std::size_t least = bytes;
  for (int dim = dims - 1, axis = shape.rank() - 1; dim >= 0; --dim, --axis) {
    sizes[dim] = axis < 0 ? 1 : static_cast<int>(shape[axis]);
    steps[dim] = sizes[dim] == 1 ? least : tensor.strides()[axis] * bytes;
    is_row_major = is_row_major && steps[dim] >= least;
    least = steps[dim] * sizes[dim];
  }
  if (is_row_major && steps.back() == bytes) {
    return detail::sharing(cv::Mat(sizes, known->second, tensor.data<void>(), steps.data()),
                           tensor.buffer());
  }
  cv::Mat copy(sizes, known->second);
  detail::copy_elements(tensor, copy);
  return copy;
}

}  // namespace zerohop::opencv
