#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>

#include "core/address.hpp"
#include "media/live/coded_track.hpp"

namespace zerohop {

/// One session in which a track's packets are sent away. Its failures are io.* Errors.
class VideoLink {
 public:
  virtual ~VideoLink() = default;

  /// The first is a keyframe, and none is shown before it.
  virtual void send(const CodedFrame& frame) = 0;
};

std::unique_ptr<VideoLink> open_rtsp_link(const Address& address, const AVCodecParameters& codec,
                                          const CodedFrame& first, const std::stop_token& stop);
/// Each packet's RTP timestamp is its frame's ticks.
std::unique_ptr<VideoLink> open_rtp_link(const Address& address, const AVCodecParameters& codec,
                                         const std::filesystem::path& sdp);

}  // namespace zerohop
