#include "media/sound/sound_track.hpp"

#include <cmath>
#include <utility>

#include "core/invariant.hpp"

namespace zerohop {
namespace {

/// About an hour of AAC. It is reached only when no frame gets to a listener.
constexpr std::size_t kMostBytesKept = std::size_t{64} << 20;
/// A longer step back is a clock that restarted.
constexpr double kSecondsOfJitter = 0.1;
/// How long sound whose clock has restarted waits for the video's to do the same.
constexpr double kSecondsOfPatience = 2;

}  // namespace

SoundTrack::SoundTrack(const AVStream& track, int listeners)
    : parameters_(av::own(avcodec_parameters_alloc())),
      time_base_(track.time_base),
      listeners_(listeners) {
  av::require_memory(avcodec_parameters_copy(parameters_.get(), track.codecpar));
}

std::int64_t SoundTrack::ticks_in(double seconds) const {
  return std::llround(seconds / av_q2d(time_base_));
}

av::Owned<AVPacket> SoundTrack::Listener::pop() {
  av::Owned<AVPacket> packet = std::move(waiting.front().packet);
  waiting.pop_front();
  bytes -= packet->size;
  return packet;
}

void SoundTrack::add(const AVPacket& packet) {
  const std::scoped_lock lock(mutex_);
  const std::int64_t start = packet.pts != AV_NOPTS_VALUE ? packet.pts : end_;
  era_ += start_ && start < *start_ - ticks_in(kSecondsOfJitter) ? 1 : 0;
  start_ = start;
  end_ = start + packet.duration;

  for (Listener& listener : listeners_) {
    listener.waiting.push_back({av::own(av_packet_clone(&packet)), era_});
    listener.waiting.back().packet->pts = start;
    for (listener.bytes += packet.size; listener.bytes > kMostBytesKept;) {
      listener.pop();
    }
  }
}

void SoundTrack::follow(double origin) {
  const std::scoped_lock lock(mutex_);
  if (origins_.empty() || origins_.back() != origin) {
    origins_.push_back(origin);
  }
}

void SoundTrack::end_video(double last_time) {
  const std::scoped_lock lock(mutex_);
  last_time_ = last_time;
}

bool SoundTrack::is_last_frame(double time) const {
  const std::scoped_lock lock(mutex_);
  return last_time_ && time >= *last_time_;
}

int SoundTrack::listen() {
  const std::scoped_lock lock(mutex_);
  ensure(numbers_given_ < std::ssize(listeners_), "the plan missed a listener of a stream's sound");
  return numbers_given_++;
}

av::Owned<AVPacket> SoundTrack::take(int listener, double time) {
  const std::scoped_lock lock(mutex_);
  Listener& own = listeners_[listener];
  if (own.waiting.empty() || (own.waiting.front().era != own.era && !enter_era(own, time))) {
    return nullptr;
  }
  const std::int64_t start = own.waiting.front().packet->pts + own.shift;
  if (static_cast<double>(start) * av_q2d(time_base_) > time) {
    return nullptr;
  }
  av::Owned<AVPacket> packet = own.pop();
  packet->pts = packet->dts = start;
  own.end = start + packet->duration;
  return packet;
}

// Where recordings were joined, both clocks restart, and the sound follows the video's.
bool SoundTrack::enter_era(Listener& listener, double time) const {
  const Waiting& first = listener.waiting.front();
  if (first.era < origins_.size()) {
    listener.shift = -ticks_in(origins_[first.era]);
  } else if (time > static_cast<double>(listener.end) * av_q2d(time_base_) + kSecondsOfPatience) {
    listener.shift = listener.end - first.packet->pts;
  } else {
    return false;
  }
  listener.era = first.era;
  return true;
}

}  // namespace zerohop
