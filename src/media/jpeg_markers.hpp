#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/image_layout.hpp"

namespace zerohop {

struct JpegSegment {
  static constexpr std::uint32_t kStartOfScan = 0xFFDA;

  std::uint32_t marker = 0;
  /// What follows its length, as far as the file goes.
  std::string_view body;
};

/// The segments of a file, up to and with the start of its first scan.
class JpegSegments {
 public:
  explicit JpegSegments(std::string_view file) : file_(file) {}

  std::optional<JpegSegment> next();
  /// All that follows the last segment given.
  std::string_view rest() const { return file_.substr(std::min(offset_, file_.size())); }

 private:
  std::string_view file_;
  std::size_t offset_ = 2;
  bool has_reached_scan_ = false;
};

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
