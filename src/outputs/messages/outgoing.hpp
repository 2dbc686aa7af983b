#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "zerohop/stats.hpp"

namespace zerohop {

struct Letter {
  enum Kind { Event, Result };

  Kind kind = Event;
  std::string stream;
  std::string text;
  /// It rises from each to the next.
  std::uint64_t number = 0;
};

/// The messages for one receiver, from when they are made until it has them. Events go first, and
/// results never push one out.
class Outgoing {
 public:
  /// Each kind may take up `most_bytes`.
  Outgoing(std::string target, std::size_t most_bytes);

  /// It never waits. Beyond the limit, the oldest of its kind are lost.
  void post(Letter letter);

  /// The next to send, which then is under way. It is empty while too many are.
  std::optional<Letter> take();
  /// Sleeps until `take` would give one, for so long at most.
  void await(std::chrono::milliseconds timeout, const std::stop_token& stop);
  void confirm(std::uint64_t number);
  /// The receiver will never take it.
  void give_up(std::uint64_t number, const std::string& reason);
  /// Those that are under way will be taken again.
  void take_back();

  /// Empty when connected.
  void set_problem(std::string problem);
  /// Sleeps until none is left, or until then.
  void await_empty(std::chrono::steady_clock::time_point deadline);
  /// Counts all that is left as lost.
  void abandon();

  DeliveryStats stats() const;
  /// Why the last was given up.
  std::string refusal() const;

 private:
  struct Lane {
    std::deque<Letter> letters;
    std::size_t bytes = 0;
  };

  bool has_next() const;
  std::size_t count() const;
  Letter pop(Lane& lane);
  void lose(const Letter& letter);

  std::size_t most_bytes_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  /// By kind.
  std::array<Lane, 2> lanes_;
  std::map<std::uint64_t, Letter> under_way_;
  std::uint64_t posted_ = 0;
  DeliveryStats stats_;
  std::string refusal_;
};

}  // namespace zerohop
