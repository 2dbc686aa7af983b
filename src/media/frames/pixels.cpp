#include "media/frames/pixels.hpp"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/image_layout.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

namespace zerohop {
namespace {

constexpr std::size_t kPlaneAlignment = 256;

/// Whether the second plane starts a few rows after the first ends, as in a surface of NVDEC's.
bool has_one_surface(const AVFrame& frame, const std::array<std::uint8_t*, 4>& planes,
                     const std::array<std::size_t, 4>& sizes) {
  constexpr std::size_t kMostSpareRows = 64;
  const std::size_t gap = reinterpret_cast<std::uintptr_t>(planes[1]) -
                          reinterpret_cast<std::uintptr_t>(planes[0]) - sizes[0];
  return frame.format == AV_PIX_FMT_CUDA && sizes[1] > 0 && sizes[2] == 0 &&
         gap <= kMostSpareRows * frame.linesize[0];
}

/// NVDEC gives each plane an even number of rows, which FFmpeg 5.1 overlooks.
std::array<std::uint8_t*, 4> planes_of(const AVFrame& frame) {
  std::array planes{frame.data[0], frame.data[1], frame.data[2], frame.data[3]};
  const std::ptrdiff_t pitch = frame.linesize[0];
  if (frame.format == AV_PIX_FMT_CUDA && frame.height % 2 == 1 &&
      planes[1] == planes[0] + frame.height * pitch) {
    for (int plane = 1; plane < 3 && planes[plane] != nullptr; ++plane) {
      planes[plane] += plane * pitch;
    }
  }
  return planes;
}

}  // namespace

FramePixels::FramePixels(const AVFrame& frame)
    : frame_(frame),
      data_(planes_of(frame)),
      format_(frame.format == AV_PIX_FMT_CUDA
                  ? reinterpret_cast<AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format
                  : static_cast<AVPixelFormat>(frame.format)) {}

Color FramePixels::color() const {
  if ((layout().flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0) {
    return {ColorModel::Rgb, true};
  }
  if (layout().nb_components < 3) {
    return {ColorModel::Gray, frame_.color_range != AVCOL_RANGE_MPEG};
  }
  const bool full_range =
      frame_.color_range == AVCOL_RANGE_JPEG || std::string_view(layout().name).starts_with("yuvj");
  switch (frame_.colorspace) {
    case AVCOL_SPC_BT709:
    case AVCOL_SPC_SMPTE240M:
      return {ColorModel::Bt709, full_range};
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
      return {ColorModel::Bt2020, full_range};
    default:
      // What FFmpeg and OpenCV take untagged video for, at any size.
      return {ColorModel::Bt601, full_range};
  }
}

bool FramePixels::is_addressable() const {
  constexpr auto kAwkward = AV_PIX_FMT_FLAG_BE | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM |
                            AV_PIX_FMT_FLAG_BAYER | AV_PIX_FMT_FLAG_FLOAT;
  const auto is_plain = [&](const AVComponentDescriptor& part) {
    const bool whole_byte = part.depth == 8 && part.shift == 0;
    const bool own_word =
        part.depth > 8 && part.depth <= 16 && (part.shift == 0 || part.depth + part.shift == 16);
    return (whole_byte || own_word) && frame_.linesize[part.plane] > 0;
  };
  return (layout().flags & kAwkward) == 0 &&
         std::ranges::all_of(std::span(layout().comp).first(layout().nb_components), is_plain);
}

ImageView FramePixels::view() const {
  ImageView view{.size = {frame_.width, frame_.height}, .color = color()};
  for (int index = 0; index < channel_count(view.color); ++index) {
    const AVComponentDescriptor& part = layout().comp[index];
    view.channels[index] = {.data = data_[part.plane] + part.offset,
                            .x_stride = part.step,
                            .y_stride = frame_.linesize[part.plane],
                            .x_shift = index == 0 ? 0 : layout().log2_chroma_w,
                            .y_shift = index == 0 ? 0 : layout().log2_chroma_h};
  }
  return view;
}

// Planes keep their pitch, so that each is one plain copy.
FramePixels::Planes FramePixels::planes() const {
  const ImageView own = view();
  Planes planes;
  auto& [sizes, starts] = planes;
  for (int index = 0; index < channel_count(own.color); ++index) {
    const Channel& channel = own.channels[index];
    const int plane = layout().comp[index].plane;
    sizes[plane] = (extent_of(channel, own.size).height - 1) * channel.y_stride +
                   av_image_get_linesize(format_, frame_.width, plane);
  }
  for (std::size_t plane = 0; plane < sizes.size(); ++plane) {
    starts[plane + 1] = starts[plane] + round_up(sizes[plane], kPlaneAlignment);
  }
  // Each copy waits its turn among the network's kernels, so one is better than two.
  if (has_one_surface(frame_, data_, sizes)) {
    starts[1] = data_[1] - data_[0];
    starts.back() = sizes[0] = starts[1] + std::exchange(sizes[1], 0);
  }
  return planes;
}

std::size_t FramePixels::bytes_of_copy() const {
  return planes().starts.back();
}

ImageView FramePixels::copy_to(const Buffer& buffer, Queue& queue) const {
  const auto [sizes, starts] = planes();
  for (std::size_t plane = 0; plane < sizes.size(); ++plane) {
    if (sizes[plane] > 0) {
      queue.copy(borrowed(data_[plane], sizes[plane], memory()),
                 buffer.slice(starts[plane], sizes[plane]));
    }
  }
  ImageView copy = view();
  for (int index = 0; index < channel_count(copy.color); ++index) {
    const AVComponentDescriptor& part = layout().comp[index];
    copy.channels[index].data = buffer.as<std::uint8_t>() + starts[part.plane] + part.offset;
  }
  return copy;
}

}  // namespace zerohop
