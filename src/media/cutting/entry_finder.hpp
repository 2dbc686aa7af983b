#pragma once

#include <memory>
#include <string_view>

#include "media/cutting/bit_reader.hpp"
#include "media/ffmpeg.hpp"

namespace zerohop {

/// Finds a stream's entries: the packets at which a decoder can start, and get that packet's frame
/// and all that are shown after it right. It reads the bitstream, as a container's flags may lie.
class EntryFinder {
 public:
  virtual ~EntryFinder() = default;

  /// Call it with every packet, in order.
  virtual bool is_entry(const AVPacket& packet) = 0;
  /// What a decoder that starts at the latest entry must get in front of that packet.
  virtual Bytes preamble() const { return {}; }
  /// Once this says why, there are no more entries.
  virtual std::string_view obstacle() const { return {}; }
};

/// Null for a codec whose entries are not known.
std::unique_ptr<EntryFinder> make_entry_finder(const AVCodecParameters& track);

}  // namespace zerohop
