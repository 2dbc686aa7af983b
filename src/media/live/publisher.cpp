#include "media/live/publisher.hpp"

#include <limits>
#include <utility>

#include "media/live/video_link.hpp"

namespace zerohop {

Publisher::Publisher(Address address, std::filesystem::path sdp,
                     std::shared_ptr<const PacketLog> log)
    : address_(std::move(address)),
      sdp_(std::move(sdp)),
      log_(std::move(log)),
      stats_{.target = address_.shown()},
      thread_([this](const std::stop_token& stop) { keep_publishing(stop); }) {}

void Publisher::keep_publishing(const std::stop_token& stop) {
  while (!stop.stop_requested() && !log_->has_ended_at(place_)) {
    try {
      publish_session(stop);
    } catch (const std::exception& error) {
      {
        const std::scoped_lock lock(mutex_);
        stats_.is_connected = false;
        stats_.problem = stop.stop_requested() ? stats_.problem : error.what();
      }
      back_off_.pause(stop);
      const PacketLog::Place resumed = log_->keyframe_before(std::numeric_limits<double>::max());
      const std::scoped_lock lock(mutex_);
      stats_.lost += std::max<std::int64_t>(resumed - std::exchange(place_, resumed), 0);
    }
  }
  const std::scoped_lock lock(mutex_);
  stats_.is_connected = false;
  has_ended_ = true;
  ended_.notify_all();
}

void Publisher::publish_session(const std::stop_token& stop) {
  std::optional<CodedFrame> frame = next(stop);
  av::Owned<AVCodecParameters> codec;
  while (frame && !(frame->is_keyframe && (codec = frame->track->complete_parameters()))) {
    // The decoder is about to tell the size, which is sooner than the next keyframe.
    constexpr auto kMoment = std::chrono::milliseconds(20);
    const bool waits = frame->is_keyframe &&
                       log_->keyframe_before(std::numeric_limits<double>::max()) < place_ &&
                       sleep_until(std::chrono::steady_clock::now() + kMoment, stop);
    frame = waits ? frame : next(stop);
  }
  if (!frame) {
    return;
  }
  const CodedFrame first = *frame;
  const std::unique_ptr<VideoLink> link = address_.scheme == "rtp"
                                              ? open_rtp_link(address_, *codec, sdp_)
                                              : open_rtsp_link(address_, *codec, first, stop);
  for (; frame && frame->track->is_like(*first.track); frame = next(stop)) {
    // Those that lead an open group need the group before it.
    if (frame->ticks >= first.ticks) {
      link->send(*frame);
      back_off_.reset();
      const std::scoped_lock lock(mutex_);
      stats_.is_connected = true;
      stats_.problem.clear();
      ++stats_.sent;
    }
  }
  place_ -= frame ? 1 : 0;
}

std::optional<CodedFrame> Publisher::next(const std::stop_token& stop) {
  log_->await(place_, stop);
  const PacketLog::Place wanted = place_;
  std::optional<CodedFrame> frame = stop.stop_requested() ? std::nullopt : log_->read(place_);
  const std::scoped_lock lock(mutex_);
  stats_.lost += place_ - wanted - (frame ? 1 : 0);
  return frame;
}

void Publisher::finish(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  ended_.wait_until(lock, deadline, [this] { return has_ended_; });
  thread_.request_stop();
}

DeliveryStats Publisher::stats() const {
  const std::scoped_lock lock(mutex_);
  return stats_;
}

}  // namespace zerohop
