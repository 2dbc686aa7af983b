#pragma once

#include <cstdint>

#include <gst/video/video.h>

#include "zerohop/image.hpp"

// Between GStreamer's description of a frame and zerohop's.

namespace zerohop::gst {

/// Those that an ImageView can point into. A videoconvert turns others into the nearest of them.
inline constexpr const char* kReadableCaps =
    "video/x-raw,format={NV12,I420,NV21,YV12,Y42B,NV16,Y444,YUY2,UYVY,YVYU,RGB,BGR,RGBx,BGRx,xRGB,"
    "xBGR,RGBA,BGRA,ARGB,ABGR,GRAY8}";

/// The frame that starts at `data`, in one of those formats.
ImageView view_of(const GstVideoInfo& info, std::uint8_t* data);

/// A format that holds all of such an image, with its colours.
GstVideoInfo info_for(const ImageView& image);

/// Both have the same size and colours.
void copy_pixels(const ImageView& from, const ImageView& to);

}  // namespace zerohop::gst
