#pragma once

#include <array>
#include <cstddef>

#include "core/open_device.hpp"
#include "runtime/message.hpp"

namespace zerohop {

/// Counts the samples of a batch, which holds so many for each of a stage's lanes.
class Quota {
 public:
  explicit Quota(std::size_t each, std::size_t lanes = 1) : each_(each), lanes_(lanes) {}

  std::size_t each() const { return each_; }
  std::size_t lanes() const { return lanes_; }

  /// False if the message is a sample whose lane is full.
  bool admit(const Message& message) {
    if (!message.is_sample()) {
      return true;
    }
    std::size_t& taken = taken_[message.lane_among(lanes_)];
    if (taken == each_) {
      return false;
    }
    has_full_lane_ |= ++taken == each_;
    return true;
  }
  bool has_full_lane() const { return has_full_lane_; }

 private:
  std::size_t each_;
  std::size_t lanes_;
  std::array<std::size_t, kMostDevices> taken_{};
  bool has_full_lane_ = false;
};

}  // namespace zerohop
