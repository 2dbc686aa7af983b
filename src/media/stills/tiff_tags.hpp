#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/image_layout.hpp"

// `tiff` is a TIFF file, or an EXIF block, which has the same form.

namespace zerohop {

/// What precedes an EXIF block in a JPEG file, and in some others.
inline constexpr std::string_view kExifSignature("Exif\0\0", 6);

enum class TiffTag { Width = 256, Height = 257, Orientation = 274 };

/// A tag of the first image that holds one whole number.
std::optional<std::uint32_t> find_tag(std::string_view tiff, TiffTag tag);

/// A missing or broken tag says upright.
Orientation orientation_in(std::string_view tiff);

}  // namespace zerohop
