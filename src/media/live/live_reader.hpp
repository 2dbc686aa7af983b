#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "media/frame_reader.hpp"
#include "zerohop/live.hpp"

namespace zerohop {

/// What a live reader needs beyond what others do. It calls from two threads.
class LiveHost : public ReaderHost {
 public:
  /// Changes the stream's entry in the report.
  virtual void update(const std::function<void(StreamStats&)>& change) = 0;
  virtual void count_dropped(int frames) = 0;
  /// Whether `acquire` would return at once. It may drop a waiting frame to that end.
  virtual bool make_room() = 0;
  /// The source is away, and needs no memory meanwhile.
  virtual void release_memory() = 0;

 protected:
  ~LiveHost() = default;
};

struct LiveSource {
  /// It may hold a password.
  std::string source;
  LiveOptions options;
  DecodeMode decode = DecodeMode::Auto;
  /// When set, Stream::packets keeps so many seconds.
  std::optional<double> replay_seconds;
};

/// A file is opened now, and throws if it is nothing to read. A camera is not called until the
/// first read, which then waits for as long as it is away. Frames that cannot wait for their reader
/// have an Arrival.
std::unique_ptr<FrameReader> open_live(const LiveSource& source, LiveHost& host);

}  // namespace zerohop
