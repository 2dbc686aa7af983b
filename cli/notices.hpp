#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

#include "zerohop/stats.hpp"

namespace zerohop::cli {

/// Says what happens during a run, which may be hours before it ends: each error and warning once,
/// and with the time, each change in a camera or a receiver.
class Notices {
 public:
  /// Without `names_every_stream`, files come and go in silence.
  explicit Notices(bool names_every_stream) : names_every_stream_(names_every_stream) {}

  void say_problems(const Stats& stats);
  void say_changes(const Stats& stats);

 private:
  using Clock = std::chrono::steady_clock;

  struct Condition {
    std::string said;
    /// When it last had something to say.
    Clock::time_point at = Clock::now();
  };

  void say_once(const std::string& line);

  bool names_every_stream_;
  std::set<std::string> said_;
  /// By the name of a stream, or a receiver's address.
  std::map<std::string, Condition> conditions_;
};

}  // namespace zerohop::cli
