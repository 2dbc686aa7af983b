#include "media/jpeg_compressor.hpp"

#include "core/image_layout.hpp"
#include "core/implementations.hpp"

namespace zerohop {
namespace {

bool needs_converting(const ImageView& image) {
  return image.color != kJpegColor || !JpegEncoder::takes_layout(image);
}

}  // namespace

JpegCompressor::JpegCompressor(DeviceContext& device, int quality)
    : queue_(device.make_queue(Priority::High)),
      converter_(make_on<Converter>(*queue_)),
      encoder_(make_on<JpegEncoder>(*queue_, {quality})) {}

void JpegCompressor::reserve(const ImageView& image, bool layout_may_change) {
  encoder_->reserve(image.size);
  if ((layout_may_change || needs_converting(image)) &&
      yuv420_bytes(image.size) > converted_.size()) {
    converted_ = queue_->device().allocate(yuv420_bytes(image.size), Purpose::Device);
  }
}

std::string_view JpegCompressor::compress(const ImageView& image) {
  reserve(image, /*layout_may_change=*/false);
  if (!needs_converting(image)) {
    return encoder_->encode(image);
  }
  const ConvertJob job =
      ConvertJob::of(image, yuv420_image(converted_, image.size, kJpegColor).view());
  converter_->enqueue({&job, 1});
  return encoder_->encode(job.target);
}

}  // namespace zerohop
