#pragma once

#include "core/json_field.hpp"
#include "zerohop/image_nodes.hpp"

namespace zerohop::nodes {

inline constexpr Words<PixelFormat, 5> kPixelFormats{{{"rgb", PixelFormat::Rgb},
                                                      {"bgr", PixelFormat::Bgr},
                                                      {"gray", PixelFormat::Gray},
                                                      {"nv12", PixelFormat::Nv12},
                                                      {"i420", PixelFormat::I420}}};

inline constexpr Words<TensorLayout, 2> kLayouts{
    {{"nchw", TensorLayout::Nchw}, {"nhwc", TensorLayout::Nhwc}}};

}  // namespace zerohop::nodes
