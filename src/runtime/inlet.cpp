#include "runtime/inlet.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/sample_internals.hpp"

namespace zerohop {
namespace {

Error bad_push(const std::string& cause, const std::string& remedy) {
  return {"misconfig.push", cause, remedy};
}

}  // namespace

Inlet::Inlet(std::span<const std::shared_ptr<const Stream>> streams, Size max_size,
             const RunOptions& options, Journal& journal)
    : max_size_(max_size),
      overflow_(options.overflow),
      depth_(options.queue_depth),
      journal_(journal) {
  for (const auto& stream : streams) {
    lanes_.push_back({stream});
  }
  queue_.reserve(lanes_.size() * depth_);
}

PushStatus Inlet::push(Image image, const PushOptions& options, bool may_wait) {
  std::unique_lock lock(mutex_);
  Lane& lane = lane_for(image, options);
  if (overflow_ == Overflow::Block && may_wait) {
    changed_.wait(lock, [&] { return lane.queued < depth_ || closed_; });
  }
  const bool full = lane.queued == depth_;
  if (closed_ || (full && overflow_ == Overflow::Block)) {
    return closed_ ? PushStatus::Closed : PushStatus::Full;
  }

  Sample sample = next_sample(lane, std::move(image), options);
  if (full) {
    journal_.add_dropped(1);
    if (overflow_ == Overflow::DropIncoming) {
      return PushStatus::Dropped;
    }
    queue_.erase(std::ranges::find(queue_, options.stream, &Sample::stream));
  } else {
    ++lane.queued;
  }
  queue_.push_back(std::move(sample));
  changed_.notify_all();
  return PushStatus::Queued;
}

Inlet::Lane& Inlet::lane_for(const Image& image, const PushOptions& options) {
  if (options.stream < 0 || options.stream >= std::ssize(lanes_)) {
    throw bad_push(fmt::format("stream {} is not among the {} that the Input node declares",
                               options.stream, lanes_.size()),
                   "count streams from 0, or declare more");
  }
  if (!image || !image.buffer().host_readable()) {
    throw bad_push("the image is empty, or is on a GPU", "push an image in host memory");
  }
  const Size size = image.size();
  if (size.width > max_size_.width || size.height > max_size_.height) {
    throw bad_push(fmt::format("the image is {}x{}, and the Input node takes at most {}x{}",
                               size.width, size.height, max_size_.width, max_size_.height),
                   "raise its max_size");
  }
  Lane& lane = lanes_[options.stream];
  if (options.time && !(std::isfinite(*options.time) && *options.time >= lane.last_time)) {
    throw bad_push(
        fmt::format("the time is {} s, and the stream is at {} s", *options.time, lane.last_time),
        "give seconds from the stream's first frame, which never go back");
  }
  return lane;
}

// A dropped frame uses up its number too, so that a gap in the results shows where it was.
Sample Inlet::next_sample(Lane& lane, Image image, const PushOptions& options) {
  const double steady_time = static_cast<double>(lane.offered) / lane.stream->fps;
  lane.last_time = std::max(options.time.value_or(steady_time), lane.last_time);
  Sample sample(lane.stream, lane.offered++, lane.last_time, image.size());
  sample.set_image(std::move(image));
  SampleInternals::entered_at(sample) = std::chrono::steady_clock::now();
  return sample;
}

bool Inlet::take(std::vector<Sample>& into, std::size_t most, std::chrono::nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, timeout, [this] { return !queue_.empty() || closed_; });
  if (queue_.empty()) {
    return !closed_;
  }
  const std::span taken = std::span(queue_).first(std::min(most, queue_.size()));
  for (Sample& sample : taken) {
    --lanes_[sample.stream()].queued;
    into.push_back(std::move(sample));
  }
  queue_.erase(queue_.begin(), queue_.begin() + std::ssize(taken));
  changed_.notify_all();
  return true;
}

void Inlet::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace zerohop
