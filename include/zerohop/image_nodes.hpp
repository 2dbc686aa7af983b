#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "zerohop/node.hpp"
#include "zerohop/pixels.hpp"

// The built-in nodes that make or change images. Each runs on the run's device.

namespace zerohop::nodes {

/// A source of one stream that repeats a picture, as fast as the run takes it.
struct StillImage {
  static constexpr std::string_view kType = "still_image";

  /// Give an image file, or `image`.
  std::filesystem::path path;
  /// In host memory. It is copied when the run is built, and cannot be saved in a pipeline file.
  Image image;
  /// Spaces the frames' times.
  double fps = 25;
  /// When unset, it goes on until the run's input is closed.
  std::optional<std::int64_t> frames;

  std::unique_ptr<Node> make() const;
};

enum class ResizeFit {
  /// All of the image, out of proportion if need be.
  Stretch,
  /// All of the image, centred between bars.
  Letterbox,
  /// As much of the image's middle as fills the size.
  Crop,
  /// All of the image, in proportion, with no bars: as large as fits the size, but never enlarged.
  Shrink,
};

/// Replaces each image with one of `size`, in the closest PixelFormat, and updates Sample::region.
struct Resize {
  static constexpr std::string_view kType = "resize";

  Size size;
  ResizeFit fit = ResizeFit::Stretch;
  Interpolation interpolation = Interpolation::Bilinear;
  /// The bars' grey level.
  int padding = 0;

  std::unique_ptr<Node> make() const;
};

/// Replaces each image with one of `format`. An image knows the colours that it is converted from.
struct ColorConvert {
  static constexpr std::string_view kType = "color_convert";

  PixelFormat format = PixelFormat::Rgb;
  /// These two concern Nv12 and I420. The matrix is Bt601, Bt709 or Bt2020.
  ColorModel matrix = ColorModel::Bt601;
  bool full_range = false;

  std::unique_ptr<Node> make() const;
};

enum class TensorLayout {
  /// [1, channels, height, width]
  Nchw,
  /// [1, height, width, channels]
  Nhwc,
};

/// Adds a tensor of each image, whose channel c is (level * scale - mean[c]) / std[c].
struct Normalize {
  static constexpr std::string_view kType = "normalize";

  /// Levels span 0 to 255.
  float scale = 1.0F / 255;
  std::array<float, 3> mean{0, 0, 0};
  std::array<float, 3> std{1, 1, 1};
  /// Rgb, Bgr or Gray.
  PixelFormat channels = PixelFormat::Rgb;
  TensorLayout layout = TensorLayout::Nchw;
  /// Float32, Float16, UInt8 or Int8. An integer is the nearest in its range.
  DataType to = DataType::Float32;
  /// The tensor's name.
  std::string output = "image";

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
