#include "kernels/pixels/formats.hpp"

#include "core/arithmetic.hpp"

namespace zerohop {
namespace {

std::ptrdiff_t area_of(Size size) {
  return std::ptrdiff_t{size.width} * size.height;
}

Size halved(Size size) {
  return {divide_up(size.width, 2), divide_up(size.height, 2)};
}

std::array<Channel, 3> channels_of(std::uint8_t* first, PixelFormat format, Size size) {
  const auto interleaved = [&](int offset) {
    return Channel{first + offset, 3, std::ptrdiff_t{3} * size.width};
  };
  const auto chroma = [&](std::ptrdiff_t offset, std::ptrdiff_t step) {
    return Channel{first + area_of(size) + offset, step, step * halved(size).width, 1, 1};
  };
  const Channel luma{first, 1, size.width};
  switch (format) {
    case PixelFormat::Rgb:
      return {interleaved(0), interleaved(1), interleaved(2)};
    case PixelFormat::Bgr:
      return {interleaved(2), interleaved(1), interleaved(0)};
    case PixelFormat::Nv12:
      return {luma, chroma(0, 2), chroma(1, 2)};
    case PixelFormat::I420:
      return {luma, chroma(0, 1), chroma(area_of(halved(size)), 1)};
    case PixelFormat::Gray:
      break;
  }
  return {luma, luma, luma};
}

}  // namespace

std::size_t packed_bytes(PixelFormat format, Size size) {
  if (format == PixelFormat::Rgb || format == PixelFormat::Bgr) {
    return 3 * area_of(size);
  }
  return area_of(size) + (format == PixelFormat::Gray ? 0 : 2 * area_of(halved(size)));
}

Image packed_image(const Buffer& buffer, PixelFormat format, Size size, Color color) {
  return {buffer, {size, color, channels_of(buffer.as<std::uint8_t>(), format, size)}};
}

PixelFormat closest_format(const ImageView& view) {
  const auto& [first, second, third] = view.channels;
  if (view.color.model == ColorModel::Gray) {
    return PixelFormat::Gray;
  }
  if (view.color.model == ColorModel::Rgb) {
    return third.data + 2 == first.data ? PixelFormat::Bgr : PixelFormat::Rgb;
  }
  return second.data + 1 == third.data ? PixelFormat::Nv12 : PixelFormat::I420;
}

}  // namespace zerohop
