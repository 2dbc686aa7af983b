#include "kernels/track/stream_table.hpp"

#include <utility>

#include "core/device_context.hpp"
#include "core/invariant.hpp"

namespace zerohop::track {

StreamTable::StreamTable(Queue& queue, const Tracker::Config& config)
    : queue_(queue), config_(config) {
  validate(config.options);
  ensure(config.max_detections >= 0, "a tracker's max_detections is negative");
  last_state_ = queue.device().allocate(sizeof(StreamState), Purpose::Staging);
}

void StreamTable::start(int stream) {
  ensure(stream >= 0, "a stream's number is negative");
  if (std::cmp_greater_equal(stream, streams_.size())) {
    streams_.resize(stream + 1);
  }
  Stream& entry = streams_[stream];
  if (!entry.memory && !spare_.empty()) {
    entry.memory = std::move(spare_.back());
    spare_.pop_back();
  } else if (!entry.memory) {
    entry.memory = queue_.device().allocate(StreamMemory(nullptr, config_).bytes, Purpose::Device);
  }
  entry.running = true;
  entry.has_frames = false;
}

FrameJob StreamTable::prepare(const TrackJob& job) {
  ensure(job.detections.capacity <= config_.max_detections,
         "a list of detections is larger than the tracker was built for");
  ensure(job.tracked.capacity >= config_.options.max_tracks,
         "a list of tracked objects has no room for every track");
  Stream& entry = running(job.stream);
  return {job, entry.memory.data(), !std::exchange(entry.has_frames, true)};
}

std::int64_t StreamTable::end(int stream) {
  Stream& entry = running(stream);
  entry.running = false;
  const Buffer& memory = spare_.emplace_back(std::exchange(entry.memory, {}));
  if (!entry.has_frames) {
    return 0;
  }
  const Buffer state = memory.slice(0, sizeof(StreamState));
  queue_.copy(state, last_state_);
  queue_.synchronize();
  return last_state_.as<StreamState>()->refused;
}

StreamTable::Stream& StreamTable::running(int stream) {
  ensure(stream >= 0 && std::cmp_less(stream, streams_.size()) && streams_[stream].running,
         "the tracker was given a stream that has not started");
  return streams_[stream];
}

}  // namespace zerohop::track
