#include "media/gstreamer/plugin/layout.hpp"

#include <cstring>

#include "core/image_layout.hpp"

namespace zerohop::gst {
namespace {

Color color_of(const GstVideoInfo& info) {
  if (GST_VIDEO_INFO_IS_RGB(&info)) {
    return {ColorModel::Rgb};
  }
  const bool is_full = info.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255;
  if (GST_VIDEO_INFO_IS_GRAY(&info)) {
    return {ColorModel::Gray, is_full};
  }
  switch (info.colorimetry.matrix) {
    case GST_VIDEO_COLOR_MATRIX_BT709:
    case GST_VIDEO_COLOR_MATRIX_SMPTE240M:
      return {ColorModel::Bt709, is_full};
    case GST_VIDEO_COLOR_MATRIX_BT2020:
      return {ColorModel::Bt2020, is_full};
    default:
      return {ColorModel::Bt601, is_full};
  }
}

}  // namespace

ImageView view_of(const GstVideoInfo& info, std::uint8_t* data) {
  ImageView view{{info.width, info.height}, color_of(info)};
  for (int index = 0; index < channel_count(view.color); ++index) {
    view.channels[index] = {
        data + GST_VIDEO_INFO_COMP_OFFSET(&info, index), GST_VIDEO_INFO_COMP_PSTRIDE(&info, index),
        GST_VIDEO_INFO_COMP_STRIDE(&info, index), static_cast<int>(info.finfo->w_sub[index]),
        static_cast<int>(info.finfo->h_sub[index])};
  }
  return view;
}

GstVideoInfo info_for(const ImageView& image) {
  const ColorModel model = image.color.model;
  const bool is_420 = grain_of(image) == Size{2, 2};
  const GstVideoFormat format = model == ColorModel::Rgb    ? GST_VIDEO_FORMAT_RGB
                                : model == ColorModel::Gray ? GST_VIDEO_FORMAT_GRAY8
                                : is_420                    ? GST_VIDEO_FORMAT_I420
                                                            : GST_VIDEO_FORMAT_Y444;
  GstVideoInfo info;
  gst_video_info_init(&info);
  gst_video_info_set_format(&info, format, image.size.width, image.size.height);
  if (GST_VIDEO_INFO_IS_YUV(&info)) {
    const char* const name = model == ColorModel::Bt709    ? GST_VIDEO_COLORIMETRY_BT709
                             : model == ColorModel::Bt2020 ? GST_VIDEO_COLORIMETRY_BT2020
                                                           : GST_VIDEO_COLORIMETRY_BT601;
    gst_video_colorimetry_from_string(&info.colorimetry, name);
  }
  info.colorimetry.range =
      image.color.full_range ? GST_VIDEO_COLOR_RANGE_0_255 : GST_VIDEO_COLOR_RANGE_16_235;
  return info;
}

void copy_pixels(const ImageView& from, const ImageView& to) {
  for (int index = 0; index < channel_count(to.color); ++index) {
    const Channel source = from.channels[index];
    const Channel target = to.channels[index];
    const bool are_rows_alike =
        source.x_stride == 1 && target.x_stride == 1 && source.x_shift == target.x_shift;
    for (int y = 0; y < to.size.height; y += 1 << target.y_shift) {
      if (are_rows_alike) {
        std::memcpy(&target.at(0, y), &source.at(0, y), extent_of(target, to.size).width);
        continue;
      }
      for (int x = 0; x < to.size.width; x += 1 << target.x_shift) {
        target.at(x, y) = source.at(x, y);
      }
    }
  }
}

}  // namespace zerohop::gst
