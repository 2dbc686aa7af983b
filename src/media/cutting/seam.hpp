#pragma once

#include <array>
#include <cstdint>

#include "media/container/frame_clock.hpp"
#include "media/decoder.hpp"

namespace zerohop {

/// How a decoder gave the frame of a cut's packet. Two decoders give it: the one that comes from
/// the piece before, as a lone decoder would, and the one that starts there.
struct Seam {
  /// What a decoder may carry over from earlier packets.
  struct Traits {
    Timestamps timestamps;
    int reorder_depth = 0;
    int width = 0;
    int height = 0;
    int format = 0;
    int color_space = 0;
    int color_range = 0;
    int color_curve = 0;
    int color_primaries = 0;
    std::array<std::uint8_t, 36> display_matrix{};

    bool operator==(const Traits&) const = default;
  };

  Traits traits;
  /// The number of the packet that the decoder takes next.
  std::int64_t position = 0;
  /// It has met damage since the cut.
  bool is_damaged = false;

  static Traits traits_of(const AVFrame& frame, const Decoder& decoder);
};

/// Whether the decoder that starts at a cut goes on as the one that arrives there would.
bool can_take_over(const Seam& starting, const Seam& arriving);

}  // namespace zerohop
