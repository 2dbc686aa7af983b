#include "zerohop/image.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/image_layout.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

bool lies_inside(const Channel& channel, Size size, const Buffer& buffer) {
  constexpr int kLargestShift = 4;
  if (std::min(channel.x_shift, channel.y_shift) < 0 ||
      std::max(channel.x_shift, channel.y_shift) > kLargestShift) {
    return false;
  }
  const Size extent = extent_of(channel, size);
  const std::ptrdiff_t across = (extent.width - 1) * channel.x_stride;
  const std::ptrdiff_t down = (extent.height - 1) * channel.y_stride;
  const std::ptrdiff_t origin = channel.data - buffer.as<std::uint8_t>();
  const std::ptrdiff_t first = origin + std::min(across, {}) + std::min(down, {});
  const std::ptrdiff_t last = origin + std::max(across, {}) + std::max(down, {});
  return first >= 0 && std::cmp_less(last, buffer.size());
}

}  // namespace

Image::Image(Buffer buffer, const ImageView& view) : buffer_(std::move(buffer)), view_(view) {
  bool valid = view.size.width > 0 && view.size.height > 0;
  for (int index = 0; valid && index < channel_count(view.color); ++index) {
    valid = lies_inside(view.channels[index], view.size, buffer_);
  }
  if (!valid) {
    throw Error("misconfig.bounds",
                fmt::format("a {}x{} image does not lie inside its buffer of {} bytes",
                            view.size.width, view.size.height, buffer_.size()),
                "check the image's size and strides");
  }
}

Image Image::from_rgb(Buffer buffer, Size size) {
  ImageView view{.size = size};
  for (int index = 0; index < 3; ++index) {
    view.channels[index] = {buffer.as<std::uint8_t>() + index, 3, std::ptrdiff_t{3} * size.width};
  }
  return {std::move(buffer), view};
}

}  // namespace zerohop
