#pragma once

#include <string_view>

#include "core/image_layout.hpp"

namespace zerohop {

/// What a JPEG file's markers say, whichever decoder then reads it.
struct JpegMarkers {
  /// From EXIF. A missing or broken block says upright.
  Orientation orientation;
  /// The compressed pixels begin, and end, within the file.
  bool has_start = false;
  bool has_end = false;

  static JpegMarkers of(std::string_view file);
};

}  // namespace zerohop
