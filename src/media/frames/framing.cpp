#include "media/frames/framing.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>

#include "media/frame_reader.hpp"

namespace zerohop {
namespace {

using SideData = std::span<const std::uint8_t>;

SideData side_data_of(const AVStream& track, AVPacketSideDataType type) {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  const AVPacketSideData* const found = av_packet_side_data_get(
      track.codecpar->coded_side_data, track.codecpar->nb_coded_side_data, type);
  return found != nullptr ? SideData(found->data, found->size) : SideData();
#else
  std::size_t size = 0;
  const std::uint8_t* const data = av_stream_get_side_data(&track, type, &size);
  return {data, size};
#endif
}

/// A display matrix (a, b, _, c, d, ...) takes the stored point (p, q) to (ap + cq, bp + dq).
Orientation orientation_of(SideData display_matrix) {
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

// FFmpeg reads MP4's clean aperture and Matroska's crop from 7.1 on.
Framing::Margins margins_of([[maybe_unused]] const AVStream& track) {
  std::array<std::uint32_t, 4> sides{};
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 19, 100)
  if (const SideData crop = side_data_of(track, AV_PKT_DATA_FRAME_CROPPING);
      crop.size() >= sizeof(sides)) {
    std::memcpy(sides.data(), crop.data(), sizeof(sides));
  }
#endif
  const auto side = [&](int index) {
    return static_cast<int>(std::min<std::uint32_t>(sides[index], kLargestFrame.width));
  };
  return {.left = side(2), .top = side(0), .right = side(3), .bottom = side(1)};
}

Image without(const Framing::Margins& margins, const Image& image) {
  const Size size{image.size().width - margins.left - margins.right,
                  image.size().height - margins.top - margins.bottom};
  if (size == image.size() || size.width <= 0 || size.height <= 0) {
    return image;
  }
  const Size grain = grain_of(image.view());
  return cropped(image, margins.left - margins.left % grain.width,
                 margins.top - margins.top % grain.height, size);
}

}  // namespace

Framing Framing::of(const AVStream& track) {
  return {margins_of(track), orientation_of(side_data_of(track, AV_PKT_DATA_DISPLAYMATRIX))};
}

Image Framing::apply(const Image& stored, const AVFrame& frame) const {
  // FFmpeg cannot move the corner of a hardware frame, and leaves that part of the crop undone.
  const Margins undone{static_cast<int>(frame.crop_left), static_cast<int>(frame.crop_top)};
  const AVFrameSideData* const own = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  return upright(without(margins, without(undone, stored)),
                 own != nullptr ? orientation_of({own->data, own->size}) : orientation);
}

}  // namespace zerohop
