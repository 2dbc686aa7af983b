#include "media/jpeg_markers.hpp"

#include <array>
#include <cstdint>

namespace zerohop {
namespace {

using namespace std::string_view_literals;

/// Reads unsigned numbers. One that lies past the end reads as 0.
struct Bytes {
  std::string_view data;
  bool big_endian = true;

  std::uint32_t number(std::size_t offset, std::size_t length) const {
    std::uint32_t value = 0;
    for (std::size_t index = 0; index < length && offset + length <= data.size(); ++index) {
      const char byte = data[offset + (big_endian ? index : length - 1 - index)];
      value = (value << 8) | static_cast<std::uint8_t>(byte);
    }
    return value;
  }
};

/// `exif` is the TIFF structure inside an EXIF segment.
Orientation orientation_in(std::string_view exif) {
  constexpr std::uint32_t kOrientationTag = 0x0112;
  constexpr std::size_t kEntrySize = 12;
  constexpr std::array<Orientation, 8> kByValue{{{false, false, false},
                                                 {false, true, false},
                                                 {false, true, true},
                                                 {false, false, true},
                                                 {true, false, false},
                                                 {true, true, false},
                                                 {true, true, true},
                                                 {true, false, true}}};
  const Bytes tiff{exif, exif.starts_with("MM")};
  const std::size_t directory = tiff.number(4, 4);
  for (std::size_t index = 0; index < tiff.number(directory, 2); ++index) {
    const std::size_t entry = directory + 2 + index * kEntrySize;
    const std::uint32_t value = tiff.number(entry + 8, 2);
    if (tiff.number(entry, 2) == kOrientationTag && value >= 1 && value <= kByValue.size()) {
      return kByValue[value - 1];
    }
  }
  return {};
}

}  // namespace

JpegMarkers JpegMarkers::of(std::string_view file) {
  constexpr std::uint32_t kFirstWithLength = 0xFFC0;
  constexpr std::uint32_t kStartOfScan = 0xFFDA;
  constexpr std::uint32_t kApp1 = 0xFFE1;
  constexpr std::uint32_t kFill = 0xFFFF;
  constexpr std::string_view kExifSignature = "Exif\0\0"sv;

  JpegMarkers markers;
  const Bytes bytes{file};
  std::string_view exif;
  for (std::size_t offset = 2; !markers.has_start && offset + 4 <= file.size();) {
    const std::uint32_t marker = bytes.number(offset, 2);
    const std::size_t length = bytes.number(offset + 2, 2);
    // Decoders pass over stray bytes between segments.
    if (marker < kFirstWithLength || marker == kFill || length < 2) {
      ++offset;
      continue;
    }
    const std::string_view segment = file.substr(offset + 4, length - 2);
    if (marker == kApp1 && exif.empty() && segment.starts_with(kExifSignature)) {
      exif = segment.substr(kExifSignature.size());
    }
    offset += 2 + length;
    if (marker == kStartOfScan && offset < file.size()) {
      markers.has_start = true;
      markers.has_end = file.substr(offset).rfind("\xFF\xD9") != std::string_view::npos;
    }
  }
  markers.orientation = orientation_in(exif);
  return markers;
}

}  // namespace zerohop
