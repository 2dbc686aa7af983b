#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>

#include "core/recycled_memory.hpp"
#include "media/live/coded_frame.hpp"

namespace zerohop {

/// A stream's latest packets, for any number of readers. Its writer never waits for them.
class PacketLog {
 public:
  /// Counts the packets from the first that was added.
  using Place = std::int64_t;

  /// It reaches back so far, and further to a keyframe, if that fits its limit of bytes.
  explicit PacketLog(double seconds) : seconds_(seconds) {}

  void add(CodedFrame frame);
  void close();
  /// It is closed, and nothing follows `place`.
  bool has_ended_at(Place place) const;

  /// The last keyframe up to that time, or else the first packet that it still has.
  Place keyframe_before(double time) const;
  /// Gives the packet at `place`, and moves on. If that is gone, it gives the next keyframe.
  std::optional<CodedFrame> read(Place& place) const;
  /// Sleeps until there is a packet at `place` or after, or until it is closed.
  void await(Place place, const std::stop_token& stop) const;

 private:
  Place end() const { return first_ + std::ssize(frames_); }
  bool can_spare_first_group() const;
  void drop_first_group();

  double seconds_;
  mutable std::mutex mutex_;
  mutable std::condition_variable_any added_;
  /// It is empty or starts with a keyframe.
  std::pmr::deque<CodedFrame> frames_{&recycled_memory()};
  std::pmr::deque<std::int64_t> keyframe_ticks_{&recycled_memory()};
  Place first_ = 0;
  std::size_t bytes_ = 0;
  bool is_closed_ = false;
};

}  // namespace zerohop
