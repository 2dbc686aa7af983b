#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>

#include "core/recycled_memory.hpp"
#include "media/live/coded_frame.hpp"

namespace zerohop {

/// The packets that wait for one stream's decoder.
class Backlog {
 public:
  struct Item {
    /// It has no packet where the connection ended.
    CodedFrame frame;
    /// Its source goes on whether or not it is decoded.
    bool is_perishable = false;
    /// Packets were dropped just before it.
    bool follows_gap = false;
  };

  explicit Backlog(double most_seconds) : most_seconds_(most_seconds) {}

  /// It never waits. If the decoder is too far behind, it drops packets through to a keyframe, and
  /// returns how many.
  int offer(CodedFrame frame);
  /// Sleeps while it is full.
  void push(CodedFrame frame, const std::stop_token& stop);
  /// Sleeps until the decoder has dealt with all that it was given, and asks for more.
  void await_hunger(const std::stop_token& stop);
  void end_connection();
  void close();

  /// Empty at the end, and on `stop`.
  std::optional<Item> pop(const std::stop_token& stop);

 private:
  bool is_behind(const CodedFrame& newest) const;
  int drop_to_last_keyframe();
  void append(Item item);

  double most_seconds_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::pmr::deque<Item> items_{&recycled_memory()};
  std::size_t bytes_ = 0;
  bool awaits_keyframe_ = false;
  bool is_awaited_ = false;
  bool is_closed_ = false;
};

}  // namespace zerohop
