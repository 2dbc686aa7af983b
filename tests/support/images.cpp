#include "support/images.hpp"

#include <algorithm>
#include <random>
#include <span>

#include "core/image_layout.hpp"

namespace zerohop::testing {
namespace {

Buffer noise(std::size_t size, unsigned seed) {
  Buffer buffer = Buffer::allocate(size);
  std::mt19937 random(seed);
  std::generate_n(buffer.as<std::uint8_t>(), size, [&] { return random() & 0xFF; });
  return buffer;
}

}  // namespace

Image noise_image(Layout layout, Size size, unsigned seed, Color yuv_color) {
  const std::ptrdiff_t luma = std::ptrdiff_t{size.width} * size.height;
  if (layout == Layout::Rgb) {
    return Image::from_rgb(noise(3 * luma, seed), size);
  }
  const int shift = layout == Layout::Yuv444 ? 0 : 1;
  const Size chroma = extent_of({.x_shift = shift, .y_shift = shift}, size);
  const std::ptrdiff_t plane = layout == Layout::Gray ? 0 : chroma.width * chroma.height;
  const Buffer buffer = noise(luma + 2 * plane, seed);
  auto* const first = buffer.as<std::uint8_t>();

  const std::ptrdiff_t step = layout == Layout::Nv12 ? 2 : 1;
  const Channel blue{first + luma, step, step * chroma.width, shift, shift};
  Channel red = blue;
  red.data += layout == Layout::Nv12 ? 1 : plane;
  const Color color = layout == Layout::Gray ? Color{ColorModel::Gray} : yuv_color;
  return {buffer, {size, color, {Channel{first, 1, size.width}, blue, red}}};
}

std::vector<Image> awkward_images() {
  std::vector<Image> images;
  for (const Layout layout :
       {Layout::Rgb, Layout::Gray, Layout::Nv12, Layout::Yuv420, Layout::Yuv444}) {
    const Image odd = noise_image(layout, {91, 37}, 1);
    const Image aligned = noise_image(layout, {128, 48}, 2);
    const Image turned = upright(odd, {true, true, false});
    images.insert(images.end(),
                  {noise_image(layout, {1, 1}, 3), odd, turned, cropped(odd, 6, 2, {85, 35}),
                   cropped(turned, 2, 4, {21, 50}), cropped(aligned, 2, 2, {64, 40}),
                   cropped(aligned, 64, 8, {64, 40})});
  }
  return images;
}

Image on_device(Queue& queue, const Image& image) {
  return relocated(image, queue.upload({image.buffer().data(), image.buffer().size()}));
}

Image on_host(Queue& queue, const Image& image) {
  const Buffer copy = Buffer::allocate(image.buffer().size());
  queue.copy(image.buffer(), copy);
  queue.synchronize();
  return relocated(image, copy);
}

std::vector<std::uint8_t> values_of(const Image& image) {
  std::vector<std::uint8_t> values;
  for (int y = 0; y < image.size().height; ++y) {
    for (int x = 0; x < image.size().width; ++x) {
      for (const Channel& channel : image.view().channels) {
        values.push_back(channel.at(x, y));
      }
    }
  }
  return values;
}

}  // namespace zerohop::testing
