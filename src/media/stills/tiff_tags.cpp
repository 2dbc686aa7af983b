#include "media/stills/tiff_tags.hpp"

#include <array>

#include "media/number_reader.hpp"

namespace zerohop {

std::optional<std::uint32_t> find_tag(std::string_view tiff, TiffTag tag) {
  constexpr std::size_t kEntrySize = 12;
  constexpr std::uint32_t kLong = 4;
  tiff.remove_prefix(tiff.starts_with(kExifSignature) ? kExifSignature.size() : 0);
  const NumberReader numbers{tiff, tiff.starts_with("MM")};
  const std::size_t directory = numbers.at(4, 4);
  for (std::size_t index = 0; index < numbers.at(directory, 2); ++index) {
    const std::size_t entry = directory + 2 + index * kEntrySize;
    if (numbers.at(entry, 2) == static_cast<std::uint32_t>(tag)) {
      return numbers.at(entry + 8, numbers.at(entry + 2, 2) == kLong ? 4 : 2);
    }
  }
  return std::nullopt;
}

Orientation orientation_in(std::string_view tiff) {
  constexpr std::array<Orientation, 8> kByValue{{{false, false, false},
                                                 {false, true, false},
                                                 {false, true, true},
                                                 {false, false, true},
                                                 {true, false, false},
                                                 {true, true, false},
                                                 {true, true, true},
                                                 {true, false, true}}};
  const std::uint32_t value = find_tag(tiff, TiffTag::Orientation).value_or(0);
  return value >= 1 && value <= kByValue.size() ? kByValue[value - 1] : Orientation();
}

}  // namespace zerohop
