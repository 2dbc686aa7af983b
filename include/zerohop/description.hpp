#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "zerohop/regions.hpp"

namespace zerohop {

/// What a language model said of a track, or of an event.
struct Description {
  /// Of the frame that it was shown.
  int stream = 0;
  std::string stream_name;
  std::int64_t frame = 0;
  double time = 0;
  std::optional<std::chrono::system_clock::time_point> capture_time;

  int track = 0;
  int class_id = 0;
  std::string label;
  /// Set when it is of an event.
  std::optional<Event> event;
  std::string text;
};

}  // namespace zerohop
