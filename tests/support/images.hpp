#pragma once

#include <cstdint>
#include <vector>

#include "core/queue.hpp"
#include "zerohop/image.hpp"

namespace zerohop::testing {

enum class Layout { Rgb, Gray, Nv12, Yuv420, Yuv444 };

/// Seeded noise in host memory, in a buffer with no byte to spare after the last plane.
Image noise_image(Layout layout, Size size, unsigned seed,
                  Color yuv_color = {ColorModel::Bt709, false});

/// Noise in each layout: tiny, of odd sizes, turned, and cropped so that rows start unaligned or
/// end with the buffer.
std::vector<Image> awkward_images();

/// Both wait for the copy.
Image on_device(Queue& queue, const Image& image);
Image on_host(Queue& queue, const Image& image);

/// Every pixel's three values, row by row.
std::vector<std::uint8_t> values_of(const Image& image);

}  // namespace zerohop::testing
