#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "core/image_layout.hpp"
#include "zerohop/image.hpp"

namespace zerohop {

/// Compresses one image at a time. Several, each with a queue of its own, work side by side.
class JpegEncoder {
 public:
  struct Config {
    int quality = 90;
  };

  virtual ~JpegEncoder() = default;

  /// Whether an image that yuv420_image did not lay out, such as a crop, can be encoded as it lies.
  /// Encoders read whole 2x2 blocks, and may load several bytes at once.
  static bool takes_layout(const ImageView& image) {
    const auto is_aligned = [](const Channel& channel) {
      constexpr int kAlignment = 16;
      return reinterpret_cast<std::uintptr_t>(channel.data) % kAlignment == 0 &&
             channel.y_stride % kAlignment == 0;
    };
    return is_yuv420(image) && image.size.width % 2 == 0 && image.size.height % 2 == 0 &&
           std::ranges::all_of(image.channels, is_aligned);
  }

  virtual const char* name() const = 0;

  /// Allocates what images of up to `size` need.
  virtual void reserve(Size size) = 0;

  /// `image` is planar 4:2:0 in JPEG's colours, on the device. It is read after the queue's earlier
  /// work. Returns the file, which lasts until the next call.
  virtual std::string_view encode(const ImageView& image) = 0;
};

}  // namespace zerohop
