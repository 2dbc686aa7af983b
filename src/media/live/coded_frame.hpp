#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>

struct AVPacket;

namespace zerohop {

class CodedTrack;

/// As RTP counts for video.
inline constexpr std::int64_t kTicksPerSecond = 90000;

inline double seconds_of(std::int64_t ticks) {
  return static_cast<double>(ticks) / kTicksPerSecond;
}

/// When a camera's frame was taken, and when its packet came.
struct Arrival {
  std::chrono::system_clock::time_point captured;
  std::chrono::steady_clock::time_point received;
};

/// One frame as it was encoded. Copies share its bytes.
struct CodedFrame {
  /// Frames that share one can be decoded in a row.
  std::shared_ptr<const CodedTrack> track;
  std::shared_ptr<const AVPacket> packet;
  /// When it is shown, on its stream's clock. The packet's own times mean nothing.
  std::int64_t ticks = 0;
  bool is_keyframe = false;
  std::size_t bytes = 0;
  Arrival arrival;
};

}  // namespace zerohop
