#pragma once

#include <cstddef>

#include "zerohop/image.hpp"

namespace zerohop {

/// JPEG's colours, which are also those of drawn frames.
inline constexpr Color kJpegColor{ColorModel::Bt601, true};

constexpr int channel_count(Color color) {
  return color.model == ColorModel::Gray ? 1 : 3;
}

/// How many values `channel` has across and down an image of `size`.
constexpr Size extent_of(const Channel& channel, Size size) {
  return {((size.width - 1) >> channel.x_shift) + 1, ((size.height - 1) >> channel.y_shift) + 1};
}

/// Planar 4:2:0. Rows are aligned for vector stores, and the memory covers whole 2x2 blocks even
/// when `size` is odd.
std::size_t yuv420_bytes(Size size);
Image yuv420_image(const Buffer& buffer, Size size, Color color);
/// Whether the channels are three 4:2:0 planes, upright in memory.
bool is_yuv420(const ImageView& view);

/// The same image in `copy`, which holds or will hold a copy of its buffer.
Image relocated(const Image& image, const Buffer& copy);

/// The pixels that share their colour values, across and down.
Size grain_of(const ImageView& view);
/// A view of part of the image. The corner must be a multiple of the grain.
Image cropped(const Image& image, int left, int top, Size size);

/// How stored pixels become upright: first transposed, then flipped.
struct Orientation {
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;
};

/// A view of the same pixels, so it costs nothing.
Image upright(const Image& stored, Orientation orientation);

}  // namespace zerohop
