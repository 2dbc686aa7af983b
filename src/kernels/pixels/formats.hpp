#pragma once

#include <cstddef>

#include "zerohop/image.hpp"
#include "zerohop/pixels.hpp"

namespace zerohop {

std::size_t packed_bytes(PixelFormat format, Size size);
Image packed_image(const Buffer& buffer, PixelFormat format, Size size, Color color);

/// The format that has the image's colours, and is most like its arrangement.
PixelFormat closest_format(const ImageView& view);

}  // namespace zerohop
