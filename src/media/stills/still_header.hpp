#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "core/image_layout.hpp"
#include "media/ffmpeg.hpp"

namespace zerohop {

/// What a PNG, WebP, BMP or TIFF file says of itself. FFmpeg tells a size only once it has set
/// memory aside for it, and an orientation only in some versions.
struct StillHeader {
  /// So many tell the formats apart.
  static constexpr std::size_t kSignatureBytes = 12;

  AVCodecID codec = AV_CODEC_ID_NONE;
  /// Zero where the file does not say.
  Size size;
  Orientation orientation;

  /// Empty for any other format.
  static std::optional<StillHeader> of(std::string_view file);
};

}  // namespace zerohop
