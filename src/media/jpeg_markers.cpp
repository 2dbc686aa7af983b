#include "media/jpeg_markers.hpp"

#include <cstdint>

#include "media/number_reader.hpp"
#include "media/stills/tiff_tags.hpp"

namespace zerohop {

std::optional<JpegSegment> JpegSegments::next() {
  constexpr std::uint32_t kFirstWithLength = 0xFFC0;
  constexpr std::uint32_t kFill = 0xFFFF;
  const NumberReader bytes{file_};
  // Decoders pass over stray bytes between segments.
  for (; !has_reached_scan_ && offset_ + 4 <= file_.size(); ++offset_) {
    const std::uint32_t marker = bytes.at(offset_, 2);
    const std::size_t length = bytes.at(offset_ + 2, 2);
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

  JpegMarkers markers;
  std::string_view exif;
  JpegSegments segments(file);
  while (const std::optional<JpegSegment> segment = segments.next()) {
    if (segment->marker == kApp1 && exif.empty() && segment->body.starts_with(kExifSignature)) {
      exif = segment->body;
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
