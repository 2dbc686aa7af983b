#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "zerohop/decode_mode.hpp"
#include "zerohop/geometry.hpp"
#include "zerohop/node.hpp"
#include "zerohop/packet.hpp"

// The built-in nodes that turn images into packets, and back.

namespace zerohop::nodes {

/// Gives each frame a packet that holds its image. It holds no frame back and makes no B-frames.
struct Encode {
  static constexpr std::string_view kType = "encode";

  Codec codec = Codec::H264;
  /// The bits a second to aim for, at the stream's nominal rate. Not for MJPEG.
  std::optional<std::int64_t> bit_rate;
  /// The most frames from one keyframe to the next; when unset, two seconds' worth. Not for MJPEG.
  std::optional<int> gop;
  /// From 1 to 100, in place of a bit rate: each frame takes the bits that it needs. With neither,
  /// MJPEG has quality 90, and the others 0.2 bits a pixel, as if of 960x540 at least.
  std::optional<int> quality;

  std::unique_ptr<Node> make() const;
};

/// Gives each frame the image that its packet holds. Frames leave in the order in which they are
/// shown, and are numbered in it; each keeps its packet's time and attributes.
struct Decode {
  static constexpr std::string_view kType = "decode";

  DecodeMode mode = DecodeMode::Auto;
  /// Frames may change their size up to this. Larger ones are dropped, with codec.too_large.
  Size max_size{16384, 16384};

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
