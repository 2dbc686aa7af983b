#include <cmath>
#include <string>

#include <fmt/format.h>

#include "kernels/track/tracker.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

/// Matching compares every track with every detection, so far more would never finish.
constexpr int kMostTracks = 65536;

template <class T>
void require(bool holds, const char* name, T value, const std::string& expected) {
  if (!holds) {
    throw Error("misconfig.option", fmt::format("the tracker's {} is {}", name, value),
                fmt::format("set it to {}", expected));
  }
}

void require_not_negative(const char* name, float value) {
  require(std::isfinite(value) && value >= 0, name, value, "a finite number, 0 or more");
}

}  // namespace

void validate(const TrackOptions& options) {
  require(options.weakest_score >= 0 && options.weakest_score <= 1, "weakest_score",
          options.weakest_score, "a score from 0 to 1");
  require(options.max_tracks >= 1 && options.max_tracks <= kMostTracks, "max_tracks",
          options.max_tracks, fmt::format("a number from 1 to {}", kMostTracks));
  require_not_negative("max_lost_seconds", options.max_lost_seconds);
  require_not_negative("max_predicted_seconds", options.max_predicted_seconds);
  require_not_negative("max_stray_speed", options.max_stray_speed);
}

}  // namespace zerohop
