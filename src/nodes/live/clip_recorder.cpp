#include "nodes/live/clip_recorder.hpp"

#include <algorithm>
#include <utility>

#include <fmt/chrono.h>

#include "core/back_off.hpp"
#include "media/live/clip_file.hpp"
#include "outputs/stream_names.hpp"
#include "runtime/journal.hpp"

namespace zerohop::nodes {
namespace {

using Clock = std::chrono::steady_clock;

/// A clip is held in memory until it is whole, so in a busy scene a later event starts another.
constexpr double kMostSecondsOfEvents = 30;
constexpr double kSecondsOfGrace = 3;
/// For a disk that hangs.
constexpr std::size_t kMostClips = 4096;

}  // namespace

ClipRecorder::ClipRecorder(WriteClips options, NodeContext& context)
    : options_(std::move(options)),
      context_(context),
      thread_([this](const std::stop_token& stop) { keep_writing(stop); }) {}

std::filesystem::path ClipRecorder::record(const Sample& sample) {
  const std::scoped_lock lock(mutex_);
  const double time = sample.time();
  const auto takes_it = [&](const Clip& clip) {
    return clip.stream == sample.stream() && !clip.is_whole &&
           time <= clip.last + options_.seconds_after && time <= clip.first + kMostSecondsOfEvents;
  };
  auto clip = std::ranges::find_if(clips_, takes_it);
  if (clip == clips_.end()) {
    if (clips_.size() == kMostClips) {
      context_.warn("clips come faster than the disk takes them, so some events have none");
      return {};
    }
    const std::shared_ptr<const PacketLog> log = sample.stream_info().packets;
    clip =
        clips_.insert(clips_.end(), {path_for(sample), sample.stream(), log,
                                     log->keyframe_before(time - options_.seconds_before), time});
  }
  clip->last = time;
  if (sample.capture_time()) {
    clip->deadline = Clock::now() + duration_of(options_.seconds_after + kSecondsOfGrace);
  }
  return clip->path;
}

std::filesystem::path ClipRecorder::path_for(const Sample& sample) const {
  std::string name;
  if (const auto captured = sample.capture_time()) {
    name =
        fmt::format("{:%Y%m%dT%H%M%S}Z", std::chrono::floor<std::chrono::milliseconds>(*captured));
  } else {
    append_frame_name(name, sample.frame());
  }
  return options_.folder / file_name_of(sample.stream_info()) / (name + ".mp4");
}

void ClipRecorder::end_stream(int stream) {
  const std::scoped_lock lock(mutex_);
  for (Clip& clip : clips_) {
    gather(clip);
    clip.is_whole |= clip.stream == stream;
  }
  changed_.notify_all();
}

void ClipRecorder::follow(std::span<const Sample> batch) {
  const std::scoped_lock lock(mutex_);
  for (Clip& clip : clips_) {
    clip.is_settled |= std::ranges::any_of(batch, [&](const Sample& sample) {
      return sample.stream() == clip.stream && sample.time() > clip.last + options_.seconds_after;
    });
    gather(clip);
  }
  if (std::ranges::any_of(clips_, &Clip::is_whole)) {
    changed_.notify_all();
  }
}

void ClipRecorder::gather(Clip& clip) const {
  const bool is_overdue = clip.deadline && Clock::now() > *clip.deadline;
  while (!clip.is_whole) {
    std::optional<CodedFrame> frame = clip.log->read(clip.place);
    if (!frame) {
      clip.is_whole = is_overdue;
      return;
    }
    const double time = seconds_of(frame->ticks);
    if (!clip.frames.empty() && !can_follow(clip.frames.front(), *frame)) {
      // The camera has changed its format. The part that shows the first event is kept.
      clip.is_whole = time > clip.first;
      clip.frames.resize(clip.is_whole ? clip.frames.size() : 0);
    }
    if (!clip.frames.empty() && frame->is_keyframe && time <= clip.first &&
        seconds_of(clip.frames.back().ticks) <
            std::min(clip.first - options_.seconds_before, time - 1)) {
      // All so far is from before an outage.
      clip.frames.clear();
    }
    if (!clip.is_whole && !clip.frames.empty() && time > clip.last + options_.seconds_after) {
      // The source is ahead of the results, so a later event may still want this packet.
      --clip.place;
      clip.is_whole = clip.is_settled || is_overdue;
      return;
    }
    if (!clip.is_whole) {
      clip.frames.push_back(std::move(*frame));
    }
  }
}

void ClipRecorder::keep_writing(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested() || !clips_.empty()) {
    for (Clip& clip : clips_) {
      gather(clip);
      clip.is_whole |= stop.stop_requested();
    }
    const auto whole = std::ranges::find_if(clips_, &Clip::is_whole);
    if (whole == clips_.end()) {
      changed_.wait_for(lock, stop, std::chrono::seconds(1),
                        [this] { return std::ranges::any_of(clips_, &Clip::is_whole); });
      continue;
    }
    const Clip clip = std::move(*whole);
    clips_.erase(whole);
    lock.unlock();
    write(clip);
    lock.lock();
  }
}

void ClipRecorder::write(const Clip& clip) {
  try {
    if (!clip.frames.empty()) {
      write_clip(clip.path, clip.frames);
    }
  } catch (...) {
    // A full disk fails every clip in the same way.
    const Error error = current_error("");
    if (std::exchange(last_failure_, error.code()) != error.code()) {
      context_.defer_error(error);
    }
  }
}

void ClipRecorder::finish() {
  thread_.request_stop();
  thread_.join();
}

}  // namespace zerohop::nodes
