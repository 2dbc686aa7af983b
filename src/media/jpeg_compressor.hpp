#pragma once

#include <memory>
#include <string_view>

#include "core/device_context.hpp"
#include "kernels/convert/converter.hpp"
#include "media/jpeg_encoder.hpp"

namespace zerohop {

/// Turns images of any layout and colours into JPEG files. It has a queue of its own, so that
/// several can work side by side.
class JpegCompressor {
 public:
  JpegCompressor(DeviceContext& device, int quality);

  const char* name() const { return encoder_->name(); }

  /// Allocates now what compressing an image like this one would.
  void reserve(const ImageView& image, bool layout_may_change);
  /// `image` is on the device, with no work on it pending. The file lasts until the next call.
  std::string_view compress(const ImageView& image);

 private:
  std::unique_ptr<Queue> queue_;
  std::unique_ptr<Converter> converter_;
  std::unique_ptr<JpegEncoder> encoder_;
  Buffer converted_;
};

}  // namespace zerohop
