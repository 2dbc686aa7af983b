#include "media/frame_import.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "core/arithmetic.hpp"
#include "core/image_layout.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

namespace zerohop {
namespace {

constexpr std::size_t kPlaneAlignment = 256;

bool is_rgb(const AVPixFmtDescriptor& layout) {
  return (layout.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
}

Color color_of(const AVFrame& frame, const AVPixFmtDescriptor& layout) {
  if (is_rgb(layout)) {
    return {ColorModel::Rgb, true};
  }
  if (layout.nb_components < 3) {
    return {ColorModel::Gray, frame.color_range != AVCOL_RANGE_MPEG};
  }
  const bool full_range =
      frame.color_range == AVCOL_RANGE_JPEG || std::string_view(layout.name).starts_with("yuvj");
  switch (frame.colorspace) {
    case AVCOL_SPC_BT709:
      return {ColorModel::Bt709, full_range};
    case AVCOL_SPC_BT2020_NCL:
    case AVCOL_SPC_BT2020_CL:
      return {ColorModel::Bt2020, full_range};
    default:
      // What FFmpeg and OpenCV take untagged video for, at any size.
      return {ColorModel::Bt601, full_range};
  }
}

/// Whether a Channel can point at each component: whole bytes, or the top byte of a 16-bit word.
bool is_addressable(const AVFrame& frame, const AVPixFmtDescriptor& layout) {
  constexpr auto kAwkward = AV_PIX_FMT_FLAG_BE | AV_PIX_FMT_FLAG_PAL | AV_PIX_FMT_FLAG_BITSTREAM |
                            AV_PIX_FMT_FLAG_BAYER | AV_PIX_FMT_FLAG_FLOAT;
  const auto is_plain = [&](const AVComponentDescriptor& part) {
    const bool whole_byte = part.depth == 8 && part.shift == 0;
    const bool top_aligned = part.depth > 8 && part.depth + part.shift == 16;
    return (whole_byte || top_aligned) && frame.linesize[part.plane] > 0;
  };
  return (layout.flags & kAwkward) == 0 &&
         std::ranges::all_of(std::span(layout.comp).first(layout.nb_components), is_plain);
}

AVPixelFormat nearest_plain_format(const AVPixFmtDescriptor& layout) {
  if (is_rgb(layout)) {
    return AV_PIX_FMT_RGB24;
  }
  if (layout.nb_components < 3) {
    return AV_PIX_FMT_GRAY8;
  }
  return layout.log2_chroma_h > 0 ? AV_PIX_FMT_YUV420P : AV_PIX_FMT_YUV444P;
}

/// Whether the second plane starts a few rows after the first ends, as in a surface of NVDEC's.
bool has_one_surface(const AVFrame& frame, const std::array<std::size_t, 4>& sizes) {
  constexpr std::size_t kMostSpareRows = 64;
  const std::size_t gap = reinterpret_cast<std::uintptr_t>(frame.data[1]) -
                          reinterpret_cast<std::uintptr_t>(frame.data[0]) - sizes[0];
  return frame.format == AV_PIX_FMT_CUDA && sizes[1] > 0 && sizes[2] == 0 &&
         gap <= kMostSpareRows * frame.linesize[0];
}

/// A display matrix (a, b, _, c, d, ...) takes the stored point (p, q) to (ap + cq, bp + dq).
Orientation orientation_of(std::span<const std::uint8_t> display_matrix) {
  std::array<std::int32_t, 9> matrix{};
  if (display_matrix.size() < sizeof(matrix)) {
    return {};
  }
  std::memcpy(matrix.data(), display_matrix.data(), sizeof(matrix));
  if (std::abs(std::int64_t{matrix[1]}) > std::abs(std::int64_t{matrix[0]})) {
    return {.transpose = true, .flip_x = matrix[3] < 0, .flip_y = matrix[1] < 0};
  }
  return {.transpose = false, .flip_x = matrix[0] < 0, .flip_y = matrix[4] < 0};
}

}  // namespace

Image FrameImporter::import(const AVFrame& frame, std::span<const std::uint8_t> display_matrix) {
  const bool on_gpu = frame.format == AV_PIX_FMT_CUDA;
  const AVPixelFormat format =
      on_gpu ? reinterpret_cast<AVHWFramesContext*>(frame.hw_frames_ctx->data)->sw_format
             : static_cast<AVPixelFormat>(frame.format);
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(format);
  const Color color = color_of(frame, layout);

  Image stored;
  if (is_addressable(frame, layout)) {
    stored = copy(frame, format, color, on_gpu ? Memory::Device : Memory::Host);
  } else {
    stored = copy(to_eight_bits(frame), nearest_plain_format(layout), color, Memory::Host);
  }

  if (const AVFrameSideData* own = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX)) {
    display_matrix = {own->data, own->size};
  }
  return upright(stored, orientation_of(display_matrix));
}

const AVFrame& FrameImporter::to_eight_bits(const AVFrame& frame) {
  const auto from = static_cast<AVPixelFormat>(frame.format);
  const AVPixelFormat to = nearest_plain_format(*av_pix_fmt_desc_get(from));
  scaler_.reset(sws_getCachedContext(scaler_.release(), frame.width, frame.height, from,
                                     frame.width, frame.height, to, SWS_BILINEAR | SWS_ACCURATE_RND,
                                     nullptr, nullptr, nullptr));
  if (!scaler_) {
    throw Error("codec.unsupported",
                fmt::format("FFmpeg cannot convert {} pixels", av_get_pix_fmt_name(from)),
                "convert the input to 8-bit 4:2:0");
  }
  if (!converted_ || converted_->width != frame.width || converted_->height != frame.height ||
      converted_->format != to) {
    converted_ = av::own(av_frame_alloc());
    converted_->width = frame.width;
    converted_->height = frame.height;
    converted_->format = to;
    if (av_frame_get_buffer(converted_.get(), 0) < 0) {
      throw std::bad_alloc();
    }
  }
  sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, converted_->data,
            converted_->linesize);
  return *converted_;
}

// Planes keep their pitch, so that each is one plain copy.
Image FrameImporter::copy(const AVFrame& frame, AVPixelFormat format, Color color, Memory memory) {
  const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(format);
  ImageView view{.size = {frame.width, frame.height}, .color = color};
  std::array<std::size_t, 4> sizes{};
  for (int index = 0; index < channel_count(color); ++index) {
    const AVComponentDescriptor& part = layout.comp[index];
    Channel& channel = view.channels[index];
    channel = {.x_stride = part.step,
               .y_stride = frame.linesize[part.plane],
               .x_shift = index == 0 ? 0 : layout.log2_chroma_w,
               .y_shift = index == 0 ? 0 : layout.log2_chroma_h};
    sizes[part.plane] = (extent_of(channel, view.size).height - 1) * channel.y_stride +
                        av_image_get_linesize(format, frame.width, part.plane);
  }

  std::array<std::size_t, 5> starts{};
  for (std::size_t plane = 0; plane < sizes.size(); ++plane) {
    starts[plane + 1] = starts[plane] + round_up(sizes[plane], kPlaneAlignment);
  }
  // Each copy waits its turn among the network's kernels, so one is better than two.
  if (has_one_surface(frame, sizes)) {
    starts[1] = frame.data[1] - frame.data[0];
    starts.back() = sizes[0] = starts[1] + std::exchange(sizes[1], 0);
  }
  const Buffer buffer = host_.acquire(starts.back());
  for (std::size_t plane = 0; plane < sizes.size(); ++plane) {
    if (sizes[plane] > 0) {
      host_.queue().copy(borrowed(frame.data[plane], sizes[plane], memory),
                         buffer.slice(starts[plane], sizes[plane]));
    }
  }
  host_.queue().synchronize();

  for (int index = 0; index < channel_count(color); ++index) {
    const AVComponentDescriptor& part = layout.comp[index];
    const int top_byte = part.depth > 8 ? 1 : 0;
    view.channels[index].data =
        buffer.as<std::uint8_t>() + starts[part.plane] + part.offset + top_byte;
  }
  return {buffer, view};
}

}  // namespace zerohop
