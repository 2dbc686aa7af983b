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

std::optional<JpegSegment> JpegSegments::next() {
  constexpr std::uint32_t kFirstWithLength = 0xFFC0;
  constexpr std::uint32_t kFill = 0xFFFF;
  const Bytes bytes{file_};
  // Decoders pass over stray bytes between segments.
  for (; !has_reached_scan_ && offset_ + 4 <= file_.size(); ++offset_) {
    const std::uint32_t marker = bytes.number(offset_, 2);
    const std::size_t length = bytes.number(offset_ + 2, 2);
    if (marker >= kFirstWithLength && marker != kFill && length >= 2) {
      const JpegSegment segment{marker, file_.substr(offset_ + 4, length - 2)};
      offset_ += 2 + length;
      has_reached_scan_ = marker == JpegSegment::kStartOfScan;
      return segment;
    }
  }
  return std::nullopt;
}

JpegMarkers JpegMarkers::of(std::string_view file) {
  constexpr std::uint32_t kApp1 = 0xFFE1;
  constexpr std::string_view kExifSignature = "Exif\0\0"sv;

  JpegMarkers markers;
  std::string_view exif;
  JpegSegments segments(file);
  while (const std::optional<JpegSegment> segment = segments.next()) {
    if (segment->marker == kApp1 && exif.empty() && segment->body.starts_with(kExifSignature)) {
      exif = segment->body.substr(kExifSignature.size());
    }
    if (segment->marker == JpegSegment::kStartOfScan && !segments.rest().empty()) {
      markers.has_start = true;
      markers.has_end = segments.rest().rfind("\xFF\xD9") != std::string_view::npos;
    }
  }
  markers.orientation = orientation_in(exif);
  return markers;
}

}  // namespace zerohop
