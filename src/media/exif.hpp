#pragma once

#include <string_view>

#include "core/image_layout.hpp"

namespace zerohop {

/// What a JPEG file's EXIF block says. A missing or broken one says upright.
Orientation exif_orientation(std::string_view jpeg);

}  // namespace zerohop
