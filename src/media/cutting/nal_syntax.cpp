#include "media/cutting/nal_syntax.hpp"

#include <algorithm>
#include <string_view>

namespace zerohop {
namespace {

using Kind = NalMeaning::Kind;

/// A decoder ignores a set whose number is out of range.
NalMeaning parameter_set(Kind kind, std::uint32_t id, std::uint32_t id_count) {
  return id < id_count ? NalMeaning{kind, id} : NalMeaning{};
}

std::size_t read_sei_number(BitReader& reader) {
  std::size_t number = 0;
  std::uint32_t byte = 0;
  do {
    byte = reader.bits(8);
    number += byte;
  } while (byte == 255);
  return number;
}

bool is_exact_at_once(BitReader recovery_point) {
  const std::uint32_t frames_until_recovery = recovery_point.golomb();
  return frames_until_recovery == 0 && recovery_point.flag();
}

bool names_x264(BitReader user_data) {
  constexpr std::size_t kUuidBits = 128;
  user_data.skip(kUuidBits);
  return std::ranges::all_of(std::string_view("x264 - core"),
                             [&](unsigned char letter) { return user_data.bits(8) == letter; });
}

/// Both codecs number these messages alike.
Kind meaning_of_sei(BitReader& reader) {
  constexpr std::size_t kUserData = 5;
  constexpr std::size_t kRecoveryPoint = 6;
  constexpr std::size_t kFilmGrain = 19;
  Kind kind = Kind::Other;
  while (true) {
    const std::size_t type = read_sei_number(reader);
    const std::size_t size = read_sei_number(reader);
    if (reader.has_overrun()) {
      return kind;
    }
    if (type == kFilmGrain) {
      return Kind::FilmGrain;
    }
    if (type == kUserData && names_x264(reader)) {
      kind = Kind::EncoderVersion;
    } else if (type == kRecoveryPoint && kind == Kind::Other && is_exact_at_once(reader)) {
      kind = Kind::RecoveryPoint;
    }
    reader.skip(8 * size);
  }
}

/// All that comes before the number in HEVC's sequence parameter set.
void skip_to_hevc_sequence_id(BitReader& reader) {
  constexpr std::size_t kProfileBits = 88;
  constexpr std::size_t kLevelBits = 8;
  reader.skip(4);
  const std::uint32_t sub_layers = reader.bits(3);
  reader.skip(1 + kProfileBits + kLevelBits);

  std::size_t sub_layer_bits = sub_layers > 0 ? 2 * (8 - sub_layers) : 0;
  for (std::uint32_t layer = 0; layer < sub_layers; ++layer) {
    sub_layer_bits += reader.flag() ? kProfileBits : 0;
    sub_layer_bits += reader.flag() ? kLevelBits : 0;
  }
  reader.skip(sub_layer_bits);
}

}  // namespace

bool says_monochrome_in_h264(Bytes unit) {
  constexpr std::uint32_t kSequenceSet = 7;
  // The profiles before it have only 4:2:0, and do not say so.
  constexpr std::uint32_t kHighProfile = 100;
  BitReader reader(unit, BitReader::Escapes::Nal);
  reader.skip(3);
  if (reader.bits(5) != kSequenceSet || reader.bits(8) < kHighProfile) {
    return false;
  }
  // Constraints, level, and the set's number.
  reader.skip(16);
  reader.golomb();
  return reader.golomb() == 0;
}

NalMeaning meaning_in_h264(Bytes unit) {
  enum Type { Slice = 1, IdrSlice = 5, Sei = 6, Sps = 7, Pps = 8 };
  BitReader reader(unit, BitReader::Escapes::Nal);
  if (const bool is_forbidden = reader.flag(); is_forbidden) {
    return {};
  }
  const bool is_reference = reader.bits(2) != 0;
  switch (const std::uint32_t type = reader.bits(5)) {
    case Slice:
    case IdrSlice: {
      const bool is_first = reader.golomb() == 0;
      const bool is_intra = reader.golomb() % 5 == 2;
      if (!is_first || !is_intra || !is_reference) {
        return {Kind::OtherSlice};
      }
      return {type == IdrSlice ? Kind::EntrySlice : Kind::IntraSlice};
    }
    case Sei:
      return {meaning_of_sei(reader)};
    case Sps:
      reader.skip(24);
      return parameter_set(Kind::SequenceSet, reader.golomb(), 32);
    case Pps:
      return parameter_set(Kind::PictureSet, reader.golomb(), 256);
    default:
      return {};
  }
}

NalMeaning meaning_in_hevc(Bytes unit) {
  enum Type { FirstBla = 16, Cra = 21, Vps = 32, Sps = 33, Pps = 34, Sei = 39 };
  BitReader reader(unit, BitReader::Escapes::Nal);
  const bool is_forbidden = reader.flag();
  const std::uint32_t type = reader.bits(6);
  const bool is_of_base_layer = reader.bits(6) == 0;
  reader.skip(3);
  if (is_forbidden || !is_of_base_layer) {
    return {};
  }
  if (type <= Cra) {
    const bool is_first = reader.flag();
    return {type >= FirstBla && is_first ? Kind::EntrySlice : Kind::OtherSlice};
  }
  switch (type) {
    case Vps:
      return {Kind::VideoSet, reader.bits(4)};
    case Sps:
      skip_to_hevc_sequence_id(reader);
      return parameter_set(Kind::SequenceSet, reader.golomb(), 16);
    case Pps:
      return parameter_set(Kind::PictureSet, reader.golomb(), 64);
    case Sei:
      return {meaning_of_sei(reader) == Kind::FilmGrain ? Kind::FilmGrain : Kind::Other};
    default:
      return {};
  }
}

}  // namespace zerohop
