#include "runtime/inlet.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/recycled_memory.hpp"
#include "core/sample_internals.hpp"
#include "core/stopwatch.hpp"

namespace zerohop {
namespace {

Error bad_push(const std::string& seen, const std::string& expected, const std::string& remedy) {
  return Error("misconfig.push",
               fmt::format("the push has {}, and the Input node takes {}", seen, expected), remedy)
      .with_values(seen, expected);
}

void check_kind(const Payload& payload, const nodes::Input& declared) {
  constexpr std::array kKinds{"an image", "tensors", "a packet"};
  const std::size_t wanted = declared.packets ? 2 : (declared.tensors.empty() ? 0 : 1);
  if (payload.index() != wanted) {
    throw bad_push(kKinds[payload.index()], kKinds[wanted], "declare in its options what you push");
  }
}

void check(const Image& image, const nodes::Input& declared) {
  if (!image) {
    throw bad_push("an empty image", "one with pixels", "push a frame");
  }
  const Size most = declared.max_size;
  if (image.size().width > most.width || image.size().height > most.height) {
    throw bad_push(fmt::format("a {} image", to_string(image.size())), "at most " + to_string(most),
                   "raise its max_size");
  }
}

void check(const Tensors& tensors, const nodes::Input& declared) {
  const bool is_right =
      tensors.size() == declared.tensors.size() &&
      std::ranges::all_of(declared.tensors, [&](const TensorSpec& spec) {
        const auto tensor = tensors.find(spec.name);
        return tensor != tensors.end() && tensor->second && tensor->second.fits(spec);
      });
  if (!is_right) {
    std::vector<std::string> seen;
    for (const auto& [name, tensor] : tensors) {
      seen.push_back(to_string(TensorSpec{name, tensor.type(), tensor.shape()}));
    }
    std::vector<std::string> expected(declared.tensors.size());
    std::ranges::transform(declared.tensors, expected.begin(),
                           [](const TensorSpec& spec) { return to_string(spec); });
    throw bad_push(seen.empty() ? "no tensor" : fmt::to_string(fmt::join(seen, ", ")),
                   fmt::to_string(fmt::join(expected, ", ")), "push those, or declare others");
  }
  for (const auto& [name, tensor] : tensors) {
    if (!tensor.is_dense()) {
      throw bad_push(fmt::format("a tensor '{}' with gaps", name), "dense ones",
                     "push a dense copy");
    }
  }
}

void check(const Packet& packet, const nodes::Input& /*declared*/) {
  if (!packet || packet.data.size() == 0 || !packet.data.host_readable()) {
    throw bad_push("a packet that is empty, or on a GPU", "bytes in host memory",
                   "push one whole frame's bytes");
  }
}

}  // namespace

Inlet::Inlet(std::span<const std::shared_ptr<const Stream>> streams, nodes::Input declared,
             Memory memory, const RunOptions& options, Journal& journal)
    : declared_(std::move(declared)),
      memory_(memory),
      overflow_(options.overflow),
      journal_(journal),
      queue_(&recycled_memory()) {
  for (const auto& stream : streams) {
    feeds_.push_back({stream, Ring<Queued::iterator>(options.queue_depth)});
  }
}

PushStatus Inlet::push(Payload payload, const PushOptions& options, Run::Timeout patience) {
  Sample sample = sample_of(std::move(payload), options);
  Feed& feed = feeds_[options.stream];
  std::unique_lock lock(mutex_);
  check_time(feed, options);
  if (overflow_ == Overflow::Block && patience != std::chrono::nanoseconds(0) &&
      feed.queued.full()) {
    const Stopwatch clock;
    const auto has_room = [&] { return !feed.queued.full() || closed_; };
    if (patience) {
      left_.wait_for(lock, *patience, has_room);
    } else {
      left_.wait(lock, has_room);
    }
    counters_.blocked_seconds += clock.seconds();
  }
  if (closed_ || (feed.queued.full() && overflow_ == Overflow::Block)) {
    return closed_ ? PushStatus::Closed : PushStatus::Full;
  }

  stamp(sample, feed, options);
  ++counters_.offered;
  if (!make_room(feed, sample)) {
    count_dropped();
    return PushStatus::Dropped;
  }
  feed.queued.push(queue_.insert(queue_.end(), std::move(sample)));
  arrived_.notify_one();
  return PushStatus::Queued;
}

Sample Inlet::sample_of(Payload payload, const PushOptions& options) const {
  if (options.stream < 0 || options.stream >= std::ssize(feeds_)) {
    throw bad_push(fmt::format("stream {}", options.stream),
                   fmt::format("streams 0 to {}", feeds_.size() - 1),
                   "count streams from 0, or declare more");
  }
  check_kind(payload, declared_);
  std::visit([&](const auto& data) { check(data, declared_); }, payload);

  Image* const image = std::get_if<Image>(&payload);
  Sample sample(feeds_[options.stream].stream, 0, 0, image != nullptr ? image->size() : Size());
  if (image != nullptr) {
    sample.set_image(std::move(*image));
  } else if (Packet* const packet = std::get_if<Packet>(&payload)) {
    sample.set_packet(std::move(*packet));
  } else {
    for (auto& [name, tensor] : std::get<Tensors>(payload)) {
      sample.set_tensor(name, std::move(tensor));
    }
  }
  check_place(sample);
  if (options.region) {
    sample.crop(*options.region);
  }
  if (!options.attributes.empty()) {
    SampleInternals::attributes(sample) = std::make_shared<Attributes>(options.attributes);
  }
  return sample;
}

void Inlet::check_place(const Sample& sample) const {
  const auto require = [&](const Buffer& data) {
    const bool wants_host = memory_ == Memory::Host;
    const Device own = sample.stream_info().device;
    if (!data ||
        (wants_host ? data.host_readable() : !data.host_readable() && data.device() == own)) {
      return;
    }
    throw bad_push(
        data.host_readable() ? "data on the host" : "data on " + to_string(data.device()),
        wants_host ? "data on the host" : "data on " + to_string(own),
        "move it there; for data on the run's GPU, set the node's on_device");
  };
  require(sample.image().buffer());
  for (const NamedTensor& item : SampleInternals::tensors(sample)) {
    require(item.tensor.buffer());
  }
}

void Inlet::check_time(const Feed& feed, const PushOptions& options) const {
  // Packets come in the order of decoding, so their times may go back.
  const double earliest = declared_.packets ? 0 : feed.last_time;
  if (options.time && !(std::isfinite(*options.time) && *options.time >= earliest)) {
    throw bad_push(fmt::format("the time {} s", *options.time),
                   fmt::format("times that begin at {} s", earliest),
                   "give seconds from the stream's first frame, which never go back");
  }
}

// A dropped frame uses up its number too, so that a gap in the results shows where it was.
void Inlet::stamp(Sample& sample, Feed& feed, const PushOptions& options) const {
  const double time = options.time.value_or(static_cast<double>(feed.offered) / feed.stream->fps);
  feed.last_time = declared_.packets ? time : std::max(time, feed.last_time);
  SampleInternals::stamp(sample, feed.offered++, feed.last_time);
  SampleInternals::entered_at(sample) = std::chrono::steady_clock::now();
}

/// False if the pushed frame is the one to go.
bool Inlet::make_room(Feed& feed, const Sample& sample) {
  const bool stands_alone = !sample.packet() || sample.packet().is_keyframe;
  const bool may_displace = overflow_ == Overflow::KeepLatest && stands_alone;
  feed.awaits_keyframe =
      (feed.awaits_keyframe && !stands_alone) || (feed.queued.full() && !may_displace);
  if (feed.awaits_keyframe) {
    return false;
  }
  if (feed.queued.full()) {
    // Each queued packet may need the one before it.
    do {
      queue_.erase(feed.queued.pop());
      count_dropped();
    } while (sample.packet() && !feed.queued.empty());
  }
  return true;
}

void Inlet::count_dropped() {
  ++counters_.dropped;
  journal_.add_dropped(1);
}

bool Inlet::take(std::vector<Sample>& into, std::size_t most, std::chrono::nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, timeout, [this] { return !queue_.empty() || closed_; });
  if (queue_.empty()) {
    return !closed_;
  }
  for (; most > 0 && !queue_.empty(); --most, queue_.pop_front()) {
    feeds_[queue_.front().stream_info().index].queued.pop();
    into.push_back(std::move(queue_.front()));
    ++counters_.delivered;
  }
  left_.notify_all();
  return true;
}

void Inlet::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  arrived_.notify_all();
  left_.notify_all();
}

void Inlet::cancel() {
  close();
  const std::scoped_lock lock(mutex_);
  for (; !queue_.empty(); queue_.pop_front()) {
    feeds_[queue_.front().stream_info().index].queued.pop();
    ++counters_.dropped;
  }
}

}  // namespace zerohop
