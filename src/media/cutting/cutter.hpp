#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "media/cutting/entry_finder.hpp"

namespace zerohop {

/// The most packets after a cut that decoders may need to give the cut's own frame.
inline constexpr int kLongestOverlap = 64;
/// Short GOPs are grouped, because two decoders do the few packets of each overlap.
inline constexpr int kShortestPiece = 96;
static_assert(kShortestPiece > kLongestOverlap);

/// Chooses the packets at which a stream's pieces start. That depends on the stream alone.
class Cutter {
 public:
  explicit Cutter(const AVCodecParameters& track) : entries_(make_entry_finder(track)) {}

  /// The others may be called only if this is true.
  bool knows_codec() const { return entries_ != nullptr; }

  /// Call it with every packet, in order.
  bool cuts_before(const AVPacket& packet) {
    // Decoders meet at the cut's frame, so it must be one that is shown.
    const bool is_shown = (packet.flags & (AV_PKT_FLAG_DISCARD | AV_PKT_FLAG_CORRUPT)) == 0;
    const bool cuts = entries_->is_entry(packet) && is_shown && piece_length_ >= kShortestPiece;
    piece_length_ = cuts ? 1 : piece_length_ + 1;
    return cuts;
  }

  /// In packets, up to and with the latest.
  std::int64_t piece_length() const { return piece_length_; }
  Bytes preamble() const { return entries_->preamble(); }
  std::string_view obstacle() const { return entries_->obstacle(); }

 private:
  std::unique_ptr<EntryFinder> entries_;
  std::int64_t piece_length_ = 0;
};

}  // namespace zerohop
