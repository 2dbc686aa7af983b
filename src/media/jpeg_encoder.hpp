#pragma once

#include <string_view>

#include "zerohop/image.hpp"

namespace zerohop {

/// Compresses one image at a time. Several, each with a queue of its own, work side by side.
class JpegEncoder {
 public:
  struct Config {
    int quality = 90;
  };

  virtual ~JpegEncoder() = default;

  virtual const char* name() const = 0;

  /// Allocates what images of up to `size` need.
  virtual void reserve(Size size) = 0;

  /// `image` is planar 4:2:0 in JPEG's colours, on the device. It is read after the queue's earlier
  /// work. Returns the file, which lasts until the next call.
  virtual std::string_view encode(const ImageView& image) = 0;
};

}  // namespace zerohop
