#include "media/exif.hpp"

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

/// The TIFF structure inside the first EXIF segment.
std::string_view find_exif(std::string_view jpeg) {
  constexpr std::uint32_t kApp1 = 0xFFE1;
  constexpr std::uint32_t kStartOfScan = 0xFFDA;
  constexpr std::string_view kSignature = "Exif\0\0"sv;
  const Bytes file{jpeg};
  for (std::size_t offset = 2; offset + 4 <= jpeg.size();) {
    const std::uint32_t marker = file.number(offset, 2);
    const std::size_t length = file.number(offset + 2, 2);
    if (marker == kStartOfScan || marker >> 8 != 0xFF || length < 2) {
      break;
    }
    const std::string_view segment = jpeg.substr(offset + 4, length - 2);
    if (marker == kApp1 && segment.starts_with(kSignature)) {
      return segment.substr(kSignature.size());
    }
    offset += 2 + length;
  }
  return {};
}

}  // namespace

Orientation exif_orientation(std::string_view jpeg) {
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
  const std::string_view exif = find_exif(jpeg);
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

}  // namespace zerohop
