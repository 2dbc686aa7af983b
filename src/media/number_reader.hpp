#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace zerohop {

/// Reads the unsigned numbers in a file's header. One that lies past the end reads as 0.
struct NumberReader {
  std::string_view data;
  bool big_endian = true;

  std::uint32_t at(std::size_t offset, std::size_t length) const {
    std::uint32_t value = 0;
    for (std::size_t index = 0; index < length && offset + length <= data.size(); ++index) {
      const char byte = data[offset + (big_endian ? index : length - 1 - index)];
      value = (value << 8) | static_cast<std::uint8_t>(byte);
    }
    return value;
  }

  /// As much of that part as there is.
  std::string_view part(std::size_t offset, std::size_t length) const {
    return offset < data.size() ? data.substr(offset, length) : std::string_view();
  }
};

}  // namespace zerohop
