#pragma once

#include "zerohop/buffer.hpp"

namespace zerohop {

enum class Codec { H264, Hevc, Mjpeg };

/// One encoded frame, in host memory. H.264 and HEVC are in Annex B form, and each keyframe holds
/// its parameter sets.
struct Packet {
  Buffer data;
  Codec codec = Codec::H264;
  /// It can be decoded without any packet before it.
  bool is_keyframe = true;

  explicit operator bool() const { return static_cast<bool>(data); }
};

}  // namespace zerohop
