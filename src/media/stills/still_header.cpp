#include "media/stills/still_header.hpp"

#include <algorithm>
#include <climits>
#include <cstdint>
#include <cstdlib>

#include "media/number_reader.hpp"
#include "media/stills/tiff_tags.hpp"

namespace zerohop {
namespace {

using namespace std::string_view_literals;

Size size_of(std::int64_t width, std::int64_t height) {
  const auto side = [](std::int64_t extent) {
    return static_cast<int>(std::min<std::int64_t>(std::abs(extent), INT_MAX));
  };
  return {side(width), side(height)};
}

// A chunk is its length, its name, its data and a checksum.
StillHeader png_header(std::string_view file) {
  const NumberReader numbers{file};
  StillHeader header{AV_CODEC_ID_PNG, size_of(numbers.at(16, 4), numbers.at(20, 4))};
  for (std::size_t chunk = 8; chunk < file.size();
       chunk += 12 + std::size_t{numbers.at(chunk, 4)}) {
    if (numbers.part(chunk + 4, 4) == "eXIf") {
      header.orientation = orientation_in(numbers.part(chunk + 8, numbers.at(chunk, 4)));
    }
  }
  return header;
}

// A chunk is its name, its length and its data, made even. No picture is over 16,384 on a side.
StillHeader webp_header(std::string_view file) {
  const NumberReader numbers{file, /*big_endian=*/false};
  StillHeader header{AV_CODEC_ID_WEBP};
  for (std::size_t chunk = 12; chunk < file.size();) {
    const std::size_t length = numbers.at(chunk + 4, 4);
    if (numbers.part(chunk, 4) == "EXIF") {
      header.orientation = orientation_in(numbers.part(chunk + 8, length));
    }
    chunk += 8 + length + length % 2;
  }
  return header;
}

// The height is negative when the top row comes first.
StillHeader bmp_header(std::string_view file) {
  constexpr std::uint32_t kOldestHeaderSize = 12;
  const NumberReader numbers{file, /*big_endian=*/false};
  const std::size_t length = numbers.at(14, 4) == kOldestHeaderSize ? 2 : 4;
  return {AV_CODEC_ID_BMP, size_of(static_cast<std::int32_t>(numbers.at(18, length)),
                                   static_cast<std::int32_t>(numbers.at(18 + length, length)))};
}

StillHeader tiff_header(std::string_view file) {
  return {AV_CODEC_ID_TIFF,
          size_of(find_tag(file, TiffTag::Width).value_or(0),
                  find_tag(file, TiffTag::Height).value_or(0)),
          orientation_in(file)};
}

}  // namespace

std::optional<StillHeader> StillHeader::of(std::string_view file) {
  const NumberReader start{file};
  if (file.starts_with("\x89PNG")) {
    return png_header(file);
  }
  if (file.starts_with("RIFF") && start.part(8, 4) == "WEBP") {
    return webp_header(file);
  }
  if (file.starts_with("BM") && start.part(6, 4) == "\0\0\0\0"sv) {
    return bmp_header(file);
  }
  if (file.starts_with("II*\0"sv) || file.starts_with("MM\0*"sv)) {
    return tiff_header(file);
  }
  return std::nullopt;
}

}  // namespace zerohop
