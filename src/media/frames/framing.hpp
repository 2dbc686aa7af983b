#pragma once

#include "core/image_layout.hpp"
#include "media/ffmpeg.hpp"

namespace zerohop {

/// What a file says to do with its stored pixels before they are shown.
struct Framing {
  struct Margins {
    int left = 0;
    int top = 0;
    int right = 0;
    int bottom = 0;
  };

  /// To be cut off, beyond what the codec itself does.
  Margins margins;
  /// For frames that have none of their own.
  Orientation orientation;

  static Framing of(const AVStream& track);

  /// A view of `stored`, which holds the pixels of `frame`.
  Image apply(const Image& stored, const AVFrame& frame) const;
};

}  // namespace zerohop
