#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "media/cutting/bit_reader.hpp"

// How H.264 and HEVC pack their NAL units into packets and into a container's header.

namespace zerohop {

/// Goes through the units of a packet.
class NalUnits {
 public:
  /// `length_size` is the size of the length before each unit, or 0 for start codes.
  NalUnits(Bytes packet, int length_size) : rest_(packet), length_size_(length_size) {}

  /// Never an empty unit.
  std::optional<Bytes> next();
  /// Whether each length fits in the packet. A decoder takes nothing of one where it does not.
  bool are_whole() const;

 private:
  Bytes take_after_length();
  Bytes take_after_start_code();

  Bytes rest_;
  int length_size_;
  bool has_overrun_ = false;
};

void append_nal_unit(Bytes unit, int length_size, std::vector<std::uint8_t>& packet);

/// What a container's header says of a track. The units point into the header.
struct NalHeader {
  int length_size = 0;
  std::vector<Bytes> units;

  static NalHeader of_h264(Bytes extradata);
  static NalHeader of_hevc(Bytes extradata);
};

}  // namespace zerohop
