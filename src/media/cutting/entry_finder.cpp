#include "media/cutting/entry_finder.hpp"

#include <algorithm>

#include "media/cutting/nal_entry_finder.hpp"

namespace zerohop {
namespace {

/// An entry starts with a key frame that is shown. A superframe's first frame is at its start.
class Vp9EntryFinder final : public EntryFinder {
 public:
  bool is_entry(const AVPacket& packet) override {
    constexpr std::uint32_t kFrameMarker = 2;
    constexpr std::uint32_t kSyncCode = 0x498342;
    BitReader header(Bytes(packet.data, packet.size), BitReader::Escapes::None);
    if (header.bits(2) != kFrameMarker) {
      return false;
    }
    const bool is_profile_three = header.bits(2) == 3;
    header.skip(is_profile_three ? 1 : 0);
    const bool shows_earlier_frame = header.flag();
    const bool is_key = !header.flag();
    const bool is_shown = header.flag();
    header.skip(1);
    return !shows_earlier_frame && is_key && is_shown && header.bits(24) == kSyncCode;
  }
};

/// An entry has a sequence header, and then a key frame that is shown. A hidden one, which a later
/// packet shows, lets the frames between refer to those before it.
class Av1EntryFinder final : public EntryFinder {
 public:
  bool is_entry(const AVPacket& packet) override {
    bool has_sequence_header = false;
    for (Bytes rest(packet.data, packet.size); !rest.empty();) {
      const int type = rest[0] >> 3 & 15;
      BitReader payload(take_payload(rest), BitReader::Escapes::None);
      if (type == kSequenceHeader) {
        // Still pictures have other frame headers.
        payload.skip(3);
        has_sequence_header = !payload.flag();
      } else if (type == kFrameHeader || type == kFrame) {
        const bool shows_earlier_frame = payload.flag();
        const bool is_key = payload.bits(2) == 0;
        return has_sequence_header && !shows_earlier_frame && is_key && payload.flag();
      }
    }
    return false;
  }

 private:
  static constexpr int kSequenceHeader = 1;
  static constexpr int kFrameHeader = 3;
  static constexpr int kFrame = 6;

  /// Splits the first OBU off. One that does not fit has no payload, and is the last.
  static Bytes take_payload(Bytes& rest) {
    const bool has_extension = (rest[0] & 4) != 0;
    const bool has_size = (rest[0] & 2) != 0;
    std::size_t start = has_extension ? 2 : 1;
    std::size_t size = has_size ? 0 : rest.size() - std::min(start, rest.size());
    for (int shift = 0; has_size && shift < 56 && start < rest.size(); shift += 7) {
      const std::size_t byte = rest[start++];
      size |= (byte & 127) << shift;
      if (byte < 128) {
        break;
      }
    }
    if (start + size > rest.size()) {
      rest = {};
      return {};
    }
    const Bytes payload = rest.subspan(start, size);
    rest = rest.subspan(start + size);
    return payload;
  }
};

}  // namespace

std::unique_ptr<EntryFinder> make_entry_finder(const AVCodecParameters& track) {
  switch (track.codec_id) {
    case AV_CODEC_ID_H264:
    case AV_CODEC_ID_HEVC:
      return make_nal_entry_finder(track);
    case AV_CODEC_ID_VP9:
      return std::make_unique<Vp9EntryFinder>();
    case AV_CODEC_ID_AV1:
      return std::make_unique<Av1EntryFinder>();
    default:
      return nullptr;
  }
}

}  // namespace zerohop
