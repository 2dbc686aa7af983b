#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "core/back_off.hpp"
#include "media/ffmpeg.hpp"

namespace zerohop {

/// Ends FFmpeg's waits for the network, at a deadline or on request. FFmpeg keeps its address.
class Patience {
 public:
  Patience(double seconds, std::stop_token stop) : seconds_(seconds), stop_(std::move(stop)) {
    renew();
  }
  Patience(const Patience&) = delete;
  Patience& operator=(const Patience&) = delete;

  void renew() { end_ = std::chrono::steady_clock::now() + duration_of(seconds_); }
  void set_seconds(double seconds) { seconds_ = seconds; }
  double seconds() const { return seconds_; }

  bool has_run_out() const { return std::chrono::steady_clock::now() > end_; }
  bool is_over() const { return stop_.stop_requested() || has_run_out(); }

  AVIOInterruptCB callback() {
    return {[](void* self) { return static_cast<Patience*>(self)->is_over() ? 1 : 0; }, this};
  }

  /// FFmpeg's words for a status, or ours if it came of waiting too long.
  std::string describe(int status) const {
    return has_run_out() ? fmt::format("no answer for {:g} s", seconds_) : av::describe(status);
  }

 private:
  double seconds_;
  std::stop_token stop_;
  std::chrono::steady_clock::time_point end_;
};

}  // namespace zerohop
