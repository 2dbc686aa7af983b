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
  if (!image || !image.buffer().host_readable()) {
    throw bad_push(image ? "an image on a GPU" : "an empty image", "one in host memory",
                   "push an image that the host can read");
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
    if (!tensor.is_dense() || !tensor.buffer().host_readable()) {
      throw bad_push(fmt::format("a tensor '{}' with gaps, or on a GPU", name),
                     "dense ones in host memory", "push a dense copy");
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
             const RunOptions& options, Journal& journal)
    : declared_(std::move(declared)),
      overflow_(options.overflow),
      journal_(journal),
      queue_(&recycled_memory()) {
  for (const auto& stream : streams) {
    lanes_.push_back({stream, Ring<Queued::iterator>(options.queue_depth)});
  }
}

PushStatus Inlet::push(Payload payload, const PushOptions& options, bool may_wait) {
  Sample sample = sample_of(std::move(payload), options);
  Lane& lane = lanes_[options.stream];
  std::unique_lock lock(mutex_);
  check_time(lane, options);
  if (overflow_ == Overflow::Block && may_wait && lane.queued.full()) {
    const Stopwatch clock;
    left_.wait(lock, [&] { return !lane.queued.full() || closed_; });
    counters_.blocked_seconds += clock.seconds();
  }
  if (closed_ || (lane.queued.full() && overflow_ == Overflow::Block)) {
    return closed_ ? PushStatus::Closed : PushStatus::Full;
  }

  stamp(sample, lane, options);
  ++counters_.offered;
  if (!make_room(lane, sample)) {
    count_dropped();
    return PushStatus::Dropped;
  }
  lane.queued.push(queue_.insert(queue_.end(), std::move(sample)));
  arrived_.notify_one();
  return PushStatus::Queued;
}

Sample Inlet::sample_of(Payload payload, const PushOptions& options) const {
  if (options.stream < 0 || options.stream >= std::ssize(lanes_)) {
    throw bad_push(fmt::format("stream {}", options.stream),
                   fmt::format("streams 0 to {}", lanes_.size() - 1),
                   "count streams from 0, or declare more");
  }
  check_kind(payload, declared_);
  std::visit([&](const auto& data) { check(data, declared_); }, payload);

  Image* const image = std::get_if<Image>(&payload);
  Sample sample(lanes_[options.stream].stream, 0, 0, image != nullptr ? image->size() : Size());
  if (image != nullptr) {
    sample.set_image(std::move(*image));
  } else if (Packet* const packet = std::get_if<Packet>(&payload)) {
    sample.set_packet(std::move(*packet));
  } else {
    for (auto& [name, tensor] : std::get<Tensors>(payload)) {
      sample.set_tensor(name, std::move(tensor));
    }
  }
  if (options.region) {
    sample.crop(*options.region);
  }
  if (!options.attributes.empty()) {
    SampleInternals::attributes(sample) = std::make_shared<Attributes>(options.attributes);
  }
  return sample;
}

void Inlet::check_time(const Lane& lane, const PushOptions& options) const {
  // Packets come in the order of decoding, so their times may go back.
  const double earliest = declared_.packets ? 0 : lane.last_time;
  if (options.time && !(std::isfinite(*options.time) && *options.time >= earliest)) {
    throw bad_push(fmt::format("the time {} s", *options.time),
                   fmt::format("times that begin at {} s", earliest),
                   "give seconds from the stream's first frame, which never go back");
  }
}

// A dropped frame uses up its number too, so that a gap in the results shows where it was.
void Inlet::stamp(Sample& sample, Lane& lane, const PushOptions& options) const {
  const double time = options.time.value_or(static_cast<double>(lane.offered) / lane.stream->fps);
  lane.last_time = declared_.packets ? time : std::max(time, lane.last_time);
  SampleInternals::stamp(sample, lane.offered++, lane.last_time);
  SampleInternals::entered_at(sample) = std::chrono::steady_clock::now();
}

/// False if the pushed frame is the one to go.
bool Inlet::make_room(Lane& lane, const Sample& sample) {
  const bool stands_alone = !sample.packet() || sample.packet().is_keyframe;
  const bool may_displace = overflow_ == Overflow::KeepLatest && stands_alone;
  lane.awaits_keyframe =
      (lane.awaits_keyframe && !stands_alone) || (lane.queued.full() && !may_displace);
  if (lane.awaits_keyframe) {
    return false;
  }
  if (lane.queued.full()) {
    // Each queued packet may need the one before it.
    do {
      queue_.erase(lane.queued.pop());
      count_dropped();
    } while (sample.packet() && !lane.queued.empty());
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
    lanes_[queue_.front().stream_info().index].queued.pop();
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
    lanes_[queue_.front().stream_info().index].queued.pop();
    ++counters_.dropped;
  }
}

}  // namespace zerohop
