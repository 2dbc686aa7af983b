#include "media/frames/importer.hpp"

#include <fmt/format.h>

namespace zerohop {
namespace {

AVPixelFormat nearest_plain_format(const FramePixels& pixels) {
  const bool is_deep = pixels.layout().comp[0].depth > 8;
  switch (pixels.color().model) {
    case ColorModel::Rgb:
      return is_deep ? AV_PIX_FMT_RGB48LE : AV_PIX_FMT_RGB24;
    case ColorModel::Gray:
      return is_deep ? AV_PIX_FMT_GRAY16LE : AV_PIX_FMT_GRAY8;
    default:
      return is_deep ? AV_PIX_FMT_YUV444P16LE : AV_PIX_FMT_YUV444P;
  }
}

}  // namespace

Image FrameImporter::import(const AVFrame& frame, const Framing& framing) {
  const FramePixels pixels(FramePixels(frame).is_addressable() ? frame : in_plain_format(frame));
  const Image stored =
      FrameNarrower::is_needed_for(pixels) ? narrower_.narrow(pixels) : copy(pixels);
  host_.queue().synchronize();
  return framing.apply(stored, frame);
}

const AVFrame& FrameImporter::in_plain_format(const AVFrame& frame) {
  const FramePixels pixels(frame);
  const auto from = static_cast<AVPixelFormat>(frame.format);
  const AVPixelFormat to = nearest_plain_format(pixels);
  scaler_.reset(sws_getCachedContext(scaler_.release(), frame.width, frame.height, from,
                                     frame.width, frame.height, to, SWS_BILINEAR | SWS_ACCURATE_RND,
                                     nullptr, nullptr, nullptr));
  if (!scaler_) {
    throw Error("codec.unsupported",
                fmt::format("FFmpeg cannot convert {} pixels", pixels.layout().name),
                "convert the input to 8-bit 4:2:0");
  }
  if (!converted_ || converted_->width != frame.width || converted_->height != frame.height ||
      converted_->format != to) {
    converted_ = av::own(av_frame_alloc());
    converted_->width = frame.width;
    converted_->height = frame.height;
    converted_->format = to;
    av::require_memory(av_frame_get_buffer(converted_.get(), 0));
  }
  sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, converted_->data,
            converted_->linesize);
  converted_->colorspace = frame.colorspace;
  converted_->color_range = frame.color_range;
  converted_->color_primaries = frame.color_primaries;
  converted_->color_trc = frame.color_trc;
  return *converted_;
}

Image FrameImporter::copy(const FramePixels& pixels) {
  const Buffer buffer = host_.acquire(pixels.bytes_of_copy());
  return {buffer, pixels.copy_to(buffer, host_.queue())};
}

}  // namespace zerohop
