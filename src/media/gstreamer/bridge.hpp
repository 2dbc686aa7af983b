#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "zerohop/sample.hpp"

// What zerohop asks of its GStreamer plug-in, which alone links GStreamer. A `launch` is the part
// of a pipeline that the user wrote. Failures are Errors that quote GStreamer.

namespace zerohop::gst {

using Patience = std::chrono::milliseconds;

struct Picture {
  /// In host memory. It keeps GStreamer's buffer.
  Image image;
  std::optional<std::chrono::nanoseconds> time;
};

/// A pipeline that ends in an appsink. It is paused until the first pull.
class Source {
 public:
  virtual ~Source() = default;

  /// Its frames come in their own time, as a camera's do.
  virtual bool is_live() const = 0;
  /// What its first frame tells, if that comes in time. A live one has none yet.
  virtual Stream describe(Patience patience) = 0;
  /// Empty if none came in time, and at the end.
  virtual std::optional<Picture> pull(Patience patience) = 0;
  virtual bool has_ended() const = 0;
};

/// A pipeline that starts with an appsrc. It starts with the first frame.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual bool await_room(Patience patience) = 0;
  /// Copies the sample's image, which is in host memory.
  virtual void push(const Sample& sample) = 0;
  /// Ends the stream, and waits until the pipeline has dealt with all of it.
  virtual bool await_end(Patience patience) = 0;
};

struct Bridge {
  std::string (*version)();
  /// One that is paced gives its frames at their times.
  std::unique_ptr<Source> (*open_source)(const std::string& launch, bool is_paced);
  std::unique_ptr<Sink> (*open_sink)(const std::string& launch);
};

inline constexpr const char* kEntryName = "zerohop_gstreamer_bridge";

/// Loads the plug-in, the first time. Throws resource.library.
const Bridge& bridge();

}  // namespace zerohop::gst
