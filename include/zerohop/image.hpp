#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "zerohop/buffer.hpp"
#include "zerohop/geometry.hpp"

namespace zerohop {

/// What an image's channels mean: R, G, B; one of grey; or Y, Cb, Cr under a standard's matrix.
enum class ColorModel { Rgb, Gray, Bt601, Bt709, Bt2020 };

struct Color {
  ColorModel model = ColorModel::Rgb;
  /// Values span 0 to 255, where video's limited range spans 16 to 235.
  bool full_range = true;

  friend constexpr bool operator==(const Color&, const Color&) = default;
};

/// One 8-bit channel. Strides are in bytes and may be negative, so that one description covers
/// planar and interleaved layouts, and a rotated or mirrored image needs no copy.
struct Channel {
  std::uint8_t* data = nullptr;
  std::ptrdiff_t x_stride = 0;
  std::ptrdiff_t y_stride = 0;
  /// The channel has one value for every 2^shift pixels.
  int x_shift = 0;
  int y_shift = 0;

  /// The value that covers pixel (x, y).
  constexpr std::uint8_t& at(int x, int y) const {
    return data[(x >> x_shift) * x_stride + (y >> y_shift) * y_stride];
  }
};

/// Plain data that locates an upright image's pixels. It can be passed to a CUDA kernel.
struct ImageView {
  Size size;
  Color color;
  /// A grey image uses the first alone.
  std::array<Channel, 3> channels;
};

/// An image and a share in the memory that holds it. Copying an Image copies no pixels.
class Image {
 public:
  Image() = default;
  /// Every pixel of `view` must lie inside `buffer`.
  Image(Buffer buffer, const ImageView& view);

  /// Tightly packed R, G, B bytes.
  static Image from_rgb(Buffer buffer, Size size);

  const ImageView& view() const { return view_; }
  const Buffer& buffer() const { return buffer_; }
  Size size() const { return view_.size; }
  explicit operator bool() const { return static_cast<bool>(buffer_); }

 private:
  Buffer buffer_;
  ImageView view_;
};

}  // namespace zerohop
