#include "core/image_layout.hpp"

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"

namespace zerohop {
namespace {

std::ptrdiff_t luma_pitch(Size size) {
  return round_up(size.width, 64);
}

std::ptrdiff_t luma_bytes(Size size) {
  return luma_pitch(size) * round_up(size.height, 2);
}

}  // namespace

std::size_t yuv420_bytes(Size size) {
  return luma_bytes(size) * 3 / 2;
}

Image yuv420_image(const Buffer& buffer, Size size, Color color) {
  auto* const luma = buffer.as<std::uint8_t>();
  std::uint8_t* const blue = luma + luma_bytes(size);
  std::uint8_t* const red = blue + luma_bytes(size) / 4;
  const std::ptrdiff_t pitch = luma_pitch(size);
  const std::array channels{Channel{luma, 1, pitch, 0, 0}, Channel{blue, 1, pitch / 2, 1, 1},
                            Channel{red, 1, pitch / 2, 1, 1}};
  return {buffer, {size, color, channels}};
}

bool is_yuv420(const ImageView& view) {
  if (view.color.model == ColorModel::Rgb || view.color.model == ColorModel::Gray) {
    return false;
  }
  for (int index = 0; index < 3; ++index) {
    const Channel& channel = view.channels[index];
    const int shift = index == 0 ? 0 : 1;
    if (channel.x_stride != 1 || channel.y_stride < extent_of(channel, view.size).width ||
        channel.x_shift != shift || channel.y_shift != shift) {
      return false;
    }
  }
  return true;
}

Image relocated(const Image& image, const Buffer& copy) {
  ImageView view = image.view();
  for (int index = 0; index < channel_count(view.color); ++index) {
    Channel& channel = view.channels[index];
    channel.data = copy.as<std::uint8_t>() + (channel.data - image.buffer().as<std::uint8_t>());
  }
  return {copy, view};
}

Size grain_of(const ImageView& view) {
  Size grain{1, 1};
  for (int index = 0; index < channel_count(view.color); ++index) {
    grain.width = std::max(grain.width, 1 << view.channels[index].x_shift);
    grain.height = std::max(grain.height, 1 << view.channels[index].y_shift);
  }
  return grain;
}

Image cropped(const Image& image, int left, int top, Size size) {
  ImageView view = image.view();
  view.size = size;
  for (int index = 0; index < channel_count(view.color); ++index) {
    view.channels[index].data = &view.channels[index].at(left, top);
  }
  return {image.buffer(), view};
}

Image upright(const Image& stored, Orientation orientation) {
  ImageView view = stored.view();
  if (orientation.transpose) {
    std::swap(view.size.width, view.size.height);
  }
  for (int index = 0; index < channel_count(view.color); ++index) {
    Channel& channel = view.channels[index];
    if (orientation.transpose) {
      std::swap(channel.x_stride, channel.y_stride);
      std::swap(channel.x_shift, channel.y_shift);
    }
    if (orientation.flip_x) {
      channel.data = &channel.at(view.size.width - 1, 0);
      channel.x_stride = -channel.x_stride;
    }
    if (orientation.flip_y) {
      channel.data = &channel.at(0, view.size.height - 1);
      channel.y_stride = -channel.y_stride;
    }
  }
  return {stored.buffer(), view};
}

}  // namespace zerohop
