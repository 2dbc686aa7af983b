#include "media/cutting/nal_entry_finder.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "media/cutting/nal_syntax.hpp"
#include "media/cutting/nal_units.hpp"

namespace zerohop {
namespace {

using Kind = NalMeaning::Kind;

/// Real ones have tens of bytes, and hundreds with scaling lists. A container's limit is this.
constexpr std::size_t kLargestKeptUnit = 65535;

class NalEntryFinder final : public EntryFinder {
 public:
  explicit NalEntryFinder(const AVCodecParameters& track)
      : is_hevc_(track.codec_id == AV_CODEC_ID_HEVC),
        length_size_(take_header(Bytes(track.extradata, track.extradata_size))) {}

  bool is_entry(const AVPacket& packet) override {
    std::size_t size = 0;
    const std::uint8_t* const header =
        av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
    if (header != nullptr && size > 0 && take_header({header, size}) != length_size_) {
      obstacle_ = "its packets change their form";
    }

    const Bytes bytes(packet.data, packet.size);
    NalUnits units(bytes, length_size_);
    if (!units.are_whole()) {
      // FFmpeg's H.264 decoder may then read it by start codes, and find sets that we did not.
      if (length_size_ == 4 && BitReader(bytes, BitReader::Escapes::None).bits(32) == 1) {
        obstacle_ = "its packets change their form";
      }
      return false;
    }
    return read(units) && obstacle_.empty();
  }

  Bytes preamble() const override { return preamble_; }
  std::string_view obstacle() const override { return obstacle_; }

 private:
  bool read(NalUnits& units) {
    std::optional<bool> is_entry;
    bool has_recovery_point = false;
    while (const std::optional<Bytes> unit = units.next()) {
      const NalMeaning meaning = meaning_of(*unit);
      note(meaning, *unit);
      has_recovery_point |= meaning.kind == Kind::RecoveryPoint;
      if (meaning.kind >= Kind::EntrySlice && !is_entry) {
        is_entry =
            !awaits_picture_set_ && (meaning.kind == Kind::EntrySlice ||
                                     (meaning.kind == Kind::IntraSlice && has_recovery_point));
        if (*is_entry) {
          write_preamble();
        }
      }
    }
    return is_entry.value_or(false);
  }

  NalMeaning meaning_of(Bytes unit) const {
    return is_hevc_ ? meaning_in_hevc(unit) : meaning_in_h264(unit);
  }

  /// Returns the size of the lengths in the packets that it describes.
  int take_header(Bytes extradata) {
    const NalHeader header =
        is_hevc_ ? NalHeader::of_hevc(extradata) : NalHeader::of_h264(extradata);
    for (const Bytes unit : header.units) {
      note(meaning_of(unit), unit);
    }
    return header.length_size;
  }

  void note(const NalMeaning& meaning, Bytes unit) {
    if (meaning.kind == Kind::FilmGrain) {
      obstacle_ = "its film grain depends on where decoding starts";
    }
    if (meaning.kind < Kind::VideoSet || meaning.kind > Kind::EncoderVersion) {
      return;
    }
    if (unit.size() > kLargestKeptUnit) {
      obstacle_ = "a parameter set is damaged";
      return;
    }
    std::vector<std::uint8_t>& kept = kept_[{meaning.kind, meaning.id}];
    if (meaning.kind == Kind::PictureSet) {
      awaits_picture_set_ = false;
    } else if (meaning.kind != Kind::EncoderVersion && !std::ranges::equal(kept, unit)) {
      awaits_picture_set_ = true;
    }
    kept.assign(unit.begin(), unit.end());
  }

  void write_preamble() {
    preamble_.clear();
    for (const auto& [name, unit] : kept_) {
      append_nal_unit(unit, length_size_, preamble_);
    }
  }

  bool is_hevc_;
  /// The latest unit of each kind and number.
  std::map<std::pair<Kind, std::uint32_t>, std::vector<std::uint8_t>> kept_;
  /// A decoder binds a picture set to the sequence set that it has then, so a preamble cannot stand
  /// for a stream that has changed the one and not yet repeated the other.
  bool awaits_picture_set_ = false;
  std::vector<std::uint8_t> preamble_;
  std::string_view obstacle_;
  /// Last, because finding it fills the members above.
  int length_size_;
};

}  // namespace

std::unique_ptr<EntryFinder> make_nal_entry_finder(const AVCodecParameters& track) {
  return std::make_unique<NalEntryFinder>(track);
}

IdrTest::IdrTest(const AVCodecParameters& track) {
  if (track.codec_id == AV_CODEC_ID_H264) {
    length_size_ = NalHeader::of_h264(Bytes(track.extradata, track.extradata_size)).length_size;
  }
}

bool IdrTest::operator()(const AVPacket& packet) const {
  if (!length_size_) {
    return false;
  }
  NalUnits units(Bytes(packet.data, packet.size), *length_size_);
  while (const std::optional<Bytes> unit = units.next()) {
    if (const Kind kind = meaning_in_h264(*unit).kind; kind >= Kind::EntrySlice) {
      return kind == Kind::EntrySlice;
    }
  }
  return false;
}

}  // namespace zerohop
