#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <random>
#include <stop_token>

namespace zerohop {

/// False if `stop` ended the sleep.
inline bool sleep_until(std::chrono::steady_clock::time_point end, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  // Making one takes heap memory, and a paced stream sleeps for each frame.
  thread_local std::condition_variable_any sleeper;
  sleeper.wait_until(lock, stop, end, [] { return false; });
  return !stop.stop_requested();
}

inline std::chrono::steady_clock::duration duration_of(double seconds) {
  return std::chrono::duration_cast<std::chrono::steady_clock::duration>(
      std::chrono::duration<double>(seconds));
}

/// The pauses between attempts to connect. They double up to a limit, and are scattered so that a
/// hundred clients of one server do not return at once.
class BackOff {
 public:
  /// Short, so that a peer that returns is soon found.
  BackOff() : BackOff(0.25, 2) {}
  BackOff(double first_seconds, double most_seconds)
      : first_seconds_(first_seconds), most_seconds_(most_seconds), seconds_(first_seconds) {}

  void reset() { seconds_ = first_seconds_; }

  /// False if `stop` ended the pause.
  bool pause(const std::stop_token& stop) {
    const double seconds = std::min(seconds_, most_seconds_);
    seconds_ = 2 * seconds;
    const double scattered = std::uniform_real_distribution(seconds / 2, seconds)(random_);
    return sleep_until(std::chrono::steady_clock::now() + duration_of(scattered), stop);
  }

 private:
  double first_seconds_;
  double most_seconds_;
  double seconds_;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace zerohop
