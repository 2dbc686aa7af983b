#pragma once

#include "core/json_field.hpp"
#include "zerohop/pixels.hpp"

namespace zerohop::nodes {

inline constexpr Words<PixelFormat, 5> kPixelFormats{{{"rgb", PixelFormat::Rgb},
                                                      {"bgr", PixelFormat::Bgr},
                                                      {"gray", PixelFormat::Gray},
                                                      {"nv12", PixelFormat::Nv12},
                                                      {"i420", PixelFormat::I420}}};

}  // namespace zerohop::nodes
