#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "media/live/coded_track.hpp"
#include "zerohop/live.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// One connection to a source of packets. Failures to open or to read one are Errors.
class Feed {
 public:
  enum class Kind {
    /// Each packet comes when it is made.
    Camera,
    /// They come seconds at a time, as live HLS does.
    Bursts,
    /// They wait to be read, and have an end.
    Recording,
  };

  struct Facts {
    Kind kind = Kind::Camera;
    std::shared_ptr<const CodedTrack> track;
    /// Empty where the packets' timestamps are made up.
    std::optional<AVRational> time_base;
    Stream stream;
  };

  virtual ~Feed() = default;

  virtual const Facts& facts() const = 0;
  /// False at the end.
  virtual bool read(AVPacket& packet) = 0;
  /// False if the recording must be opened again instead.
  virtual bool rewind() { return false; }
};

std::unique_ptr<Feed> open_file_feed(const std::string& path, const std::stop_token& stop);
/// For an address, or a V4L2 device.
std::unique_ptr<Feed> open_camera_feed(const std::string& source, const LiveOptions& options,
                                       const std::stop_token& stop);

}  // namespace zerohop
