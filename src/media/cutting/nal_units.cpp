#include "media/cutting/nal_units.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace zerohop {
namespace {

constexpr std::array<std::uint8_t, 3> kStartCode{0, 0, 1};

/// Splits `count` bytes off the front, or as many as there are.
Bytes take(Bytes& bytes, std::size_t count) {
  const Bytes front = bytes.first(std::min(count, bytes.size()));
  bytes = bytes.subspan(front.size());
  return front;
}

std::size_t take_number(Bytes& bytes, int size) {
  std::size_t number = 0;
  for (const std::uint8_t byte : take(bytes, size)) {
    number = number << 8 | byte;
  }
  return number;
}

std::size_t bytes_before_start_code(Bytes bytes) {
  const void* const found =
      bytes.empty() ? nullptr
                    : memmem(bytes.data(), bytes.size(), kStartCode.data(), kStartCode.size());
  return found == nullptr ? bytes.size() : static_cast<const std::uint8_t*>(found) - bytes.data();
}

void take_listed_units(Bytes& record, std::size_t count, std::vector<Bytes>& units) {
  for (; count > 0 && !record.empty(); --count) {
    if (const Bytes unit = take(record, take_number(record, 2)); !unit.empty()) {
      units.push_back(unit);
    }
  }
}

NalHeader with_start_codes(Bytes extradata) {
  NalHeader header;
  for (NalUnits units(extradata, 0); const std::optional<Bytes> unit = units.next();) {
    header.units.push_back(*unit);
  }
  return header;
}

}  // namespace

std::optional<Bytes> NalUnits::next() {
  while (!rest_.empty()) {
    const Bytes unit = length_size_ > 0 ? take_after_length() : take_after_start_code();
    if (!unit.empty()) {
      return unit;
    }
  }
  return std::nullopt;
}

bool NalUnits::are_whole() const {
  NalUnits copy = *this;
  while (length_size_ > 0 && copy.next()) {
  }
  return !copy.has_overrun_;
}

Bytes NalUnits::take_after_length() {
  const std::size_t length = take_number(rest_, length_size_);
  has_overrun_ = length > rest_.size();
  return take(rest_, length);
}

Bytes NalUnits::take_after_start_code() {
  take(rest_, bytes_before_start_code(rest_) + kStartCode.size());
  Bytes unit = take(rest_, bytes_before_start_code(rest_));
  // These are padding, or the first byte of a long start code.
  while (!unit.empty() && unit.back() == 0) {
    unit = unit.first(unit.size() - 1);
  }
  return unit;
}

void append_nal_unit(Bytes unit, int length_size, std::vector<std::uint8_t>& packet) {
  if (length_size == 0) {
    packet.insert(packet.end(), kStartCode.begin(), kStartCode.end());
  }
  for (int byte = length_size - 1; byte >= 0; --byte) {
    packet.push_back(static_cast<std::uint8_t>(unit.size() >> (8 * byte)));
  }
  packet.insert(packet.end(), unit.begin(), unit.end());
}

// The avcC record of ISO/IEC 14496-15.
NalHeader NalHeader::of_h264(Bytes extradata) {
  if (extradata.size() < 7 || extradata[0] != 1) {
    return with_start_codes(extradata);
  }
  take(extradata, 4);
  NalHeader header{.length_size = static_cast<int>(take_number(extradata, 1) & 3) + 1};
  const std::size_t sequence_sets = take_number(extradata, 1) & 31;
  take_listed_units(extradata, sequence_sets, header.units);
  const std::size_t picture_sets = take_number(extradata, 1);
  take_listed_units(extradata, picture_sets, header.units);
  return header;
}

// Its hvcC record. Early writers gave that the version 0.
NalHeader NalHeader::of_hevc(Bytes extradata) {
  if (extradata.size() < 23 || (extradata[0] == 0 && extradata[1] == 0 && extradata[2] <= 1)) {
    return with_start_codes(extradata);
  }
  take(extradata, 21);
  NalHeader header{.length_size = static_cast<int>(take_number(extradata, 1) & 3) + 1};
  for (std::size_t lists = take_number(extradata, 1); lists > 0; --lists) {
    take(extradata, 1);
    const std::size_t count = take_number(extradata, 2);
    take_listed_units(extradata, count, header.units);
  }
  return header;
}

}  // namespace zerohop
