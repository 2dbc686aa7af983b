#include "media/live/packet_log.hpp"

#include <algorithm>
#include <utility>

namespace zerohop {
namespace {

constexpr std::size_t kMostBytes = std::size_t{256} << 20;
/// Its readers are a few batches behind it, which for a slow stream is a long time.
constexpr std::size_t kLeastFrames = 256;

}  // namespace

void PacketLog::add(CodedFrame frame) {
  const std::scoped_lock lock(mutex_);
  if (frames_.empty() && !frame.is_keyframe) {
    ++first_;
    return;
  }
  if (frame.is_keyframe) {
    keyframe_ticks_.push_back(frame.ticks);
  }
  bytes_ += frame.bytes;
  frames_.push_back(std::move(frame));
  while (bytes_ > kMostBytes || can_spare_first_group()) {
    drop_first_group();
  }
  added_.notify_all();
}

bool PacketLog::can_spare_first_group() const {
  return keyframe_ticks_.size() > 1 && frames_.size() > kLeastFrames &&
         seconds_of(frames_[frames_.size() - kLeastFrames].ticks - keyframe_ticks_[1]) >= seconds_;
}

void PacketLog::drop_first_group() {
  keyframe_ticks_.pop_front();
  do {
    bytes_ -= frames_.front().bytes;
    frames_.pop_front();
    ++first_;
  } while (!frames_.empty() && !frames_.front().is_keyframe);
}

void PacketLog::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  added_.notify_all();
}

bool PacketLog::has_ended_at(Place place) const {
  const std::scoped_lock lock(mutex_);
  return is_closed_ && std::max(place, first_) >= end();
}

PacketLog::Place PacketLog::keyframe_before(double time) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::find_if(frames_.rbegin(), frames_.rend(), [&](const CodedFrame& frame) {
    return frame.is_keyframe && seconds_of(frame.ticks) <= time;
  });
  return first_ + std::max<Place>(frames_.rend() - found - 1, 0);
}

std::optional<CodedFrame> PacketLog::read(Place& place) const {
  const std::scoped_lock lock(mutex_);
  place = std::max(place, first_);
  return place < end() ? std::optional(frames_[place++ - first_]) : std::nullopt;
}

void PacketLog::await(Place place, const std::stop_token& stop) const {
  std::unique_lock lock(mutex_);
  added_.wait(lock, stop, [&] { return is_closed_ || std::max(place, first_) < end(); });
}

}  // namespace zerohop
