#include "media/live/receiver.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "core/address.hpp"
#include "media/live/packet_stamper.hpp"

namespace zerohop {
namespace {

using std::chrono::steady_clock;
using std::chrono::system_clock;

/// A decoder may be this many times as late as a frame may. What it drops leaves a longer gap.
constexpr int kLagsInBacklog = 4;
/// A little fast, so that a source whose clock runs ahead of ours builds no lag.
constexpr double kSpeedOfBursts = 1.02;
/// A packet that has already come is read in less.
constexpr auto kWaitForNetwork = std::chrono::milliseconds(10);

/// By the sender's clock, if RTCP tells it and it is set right; else now.
system_clock::time_point capture_time_of(const AVPacket& packet) {
  constexpr auto kMostDelay = std::chrono::seconds(2);
  const auto now = system_clock::now();
  const auto* const sent = reinterpret_cast<const AVProducerReferenceTime*>(
      av_packet_get_side_data(&packet, AV_PKT_DATA_PRFT, nullptr));
  const auto in_microseconds =
      std::chrono::floor<std::chrono::microseconds>(now.time_since_epoch());
  const std::chrono::microseconds stated(sent != nullptr ? sent->wallclock : 0);
  const bool is_plausible = stated <= in_microseconds && stated > in_microseconds - kMostDelay;
  return is_plausible ? system_clock::time_point(stated) : now;
}

bool names_a_video_file(const std::string& source) {
  constexpr std::array kEndings{".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi"};
  if (!Address::scheme_of(source).starts_with("http")) {
    return false;
  }
  const std::string path = Address::parse(source).path;
  return std::ranges::any_of(kEndings, [&](const char* end) { return path.ends_with(end); });
}

}  // namespace

Receiver::Receiver(LiveSource source, LiveHost& host)
    : source_(std::move(source)),
      host_(host),
      backlog_(kLagsInBacklog * source_.options.max_lag_seconds) {
  if (!is_camera(source_.source)) {
    open_feed(host.stopping());
    stream_ = feed_->facts().stream;
    stream_.expected_frames = source_.options.loop ? 0 : stream_.expected_frames;
  }
  stream_.ticks_per_second = kTicksPerSecond;
  if (source_.replay_seconds) {
    stream_.packets = std::make_shared<PacketLog>(*source_.replay_seconds);
  }
}

void Receiver::start() {
  thread_ = std::jthread([this](const std::stop_token& own_stop) {
    // A decoder may take seconds to close, and what came meanwhile would count as dropped.
    const std::stop_source either;
    const auto end = [&either] { either.request_stop(); };
    const std::stop_callback with_own(own_stop, end);
    const std::stop_callback with_hosts(host_.stopping(), end);
    try {
      keep_connected(either.get_token());
    } catch (...) {
      failure_ = std::current_exception();
    }
    feed_ = nullptr;
    backlog_.close();
    if (stream_.packets) {
      stream_.packets->close();
    }
  });
}

void Receiver::throw_if_failed() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

void Receiver::keep_connected(const std::stop_token& stop) {
  while (!stop.stop_requested() && try_connection(stop)) {
  }
}

bool Receiver::try_connection(const std::stop_token& stop) {
  bool is_refused = false;
  try {
    if (!feed_) {
      open_feed(stop);
    }
    if (!receive_all(stop)) {
      return false;
    }
    if (feed_->facts().kind == Feed::Kind::Recording) {
      feed_ = feed_->rewind() ? std::move(feed_) : nullptr;
      return true;
    }
    note_loss(fmt::format("'{}' ended the stream", without_passwords(source_.source)));
  } catch (const Error& error) {
    if (!is_worth_retrying(error)) {
      throw;
    }
    note_loss(error.what());
    is_refused = error.code() == "io.denied";
  }
  feed_ = nullptr;
  pacer_.reset();
  backlog_.end_connection();
  return (is_refused ? after_refusal_ : back_off_).pause(stop);
}

bool Receiver::is_worth_retrying(const Error& error) const {
  const bool is_recording = feed_ ? feed_->facts().kind == Feed::Kind::Recording
                                  : !was_live_ && names_a_video_file(source_.source);
  return is_fault_of_input(error) && is_camera(source_.source) &&
         (!is_recording || source_.options.loop);
}

void Receiver::open_feed(const std::stop_token& stop) {
  feed_ = is_camera(source_.source) ? open_camera_feed(source_.source, source_.options, stop)
                                    : open_file_feed(source_.source, host_.stopping());
  const Feed::Facts& facts = feed_->facts();
  const bool is_recording = facts.kind == Feed::Kind::Recording;
  // An encoder that stops leaves a playlist with an end, whose frames have all been seen.
  if (is_recording && was_live_) {
    feed_ = nullptr;
    throw Error("io.network",
                fmt::format("'{}' is no longer live", without_passwords(source_.source)),
                "start its encoder again");
  }
  was_live_ = !is_recording;
  clock_.set_rate(facts.stream.fps);
  if (!pacer_ && (is_recording ? source_.options.realtime : facts.kind == Feed::Kind::Bursts)) {
    pacer_.emplace(is_recording ? 1 : kSpeedOfBursts);
  }
  host_.update([&](StreamStats& stats) {
    stats.codec = avcodec_get_name(facts.track->parameters().codec_id);
    if (stats.state != StreamState::Running) {
      stats.state = StreamState::AwaitingKeyframe;
      ++stats.connections;
    }
  });
}

bool Receiver::receive_all(const std::stop_token& stop) {
  clock_.restart();
  const av::Owned<AVPacket> packet = av::own(av_packet_alloc());
  bool has_keyframe = false;
  const bool is_recording = feed_->facts().kind == Feed::Kind::Recording;
  const bool has_only_keyframes = feed_->facts().track->has_only_keyframes();
  for (; !stop.stop_requested() && feed_->read(*packet); av_packet_unref(packet.get())) {
    if (!has_keyframe && (has_only_keyframes || (packet->flags & AV_PKT_FLAG_KEY) != 0)) {
      has_keyframe = true;
      back_off_.reset();
      after_refusal_.reset();
    }
    if (has_keyframe) {
      deliver(*packet, stop);
    }
  }
  if (stop.stop_requested()) {
    return false;
  }
  if (is_recording && !has_keyframe) {
    throw Error("codec.damaged",
                fmt::format("'{}' has no keyframe", without_passwords(source_.source)),
                "get an intact copy");
  }
  return !is_recording || source_.options.loop;
}

void Receiver::deliver(AVPacket& packet, const std::stop_token& stop) {
  const Feed::Facts& facts = feed_->facts();
  Arrival arrival{capture_time_of(packet), steady_clock::now()};
  const std::chrono::duration<double> elapsed =
      arrival.received - std::exchange(last_received_, arrival.received);
  std::optional<std::int64_t> elapsed_ticks;
  if (facts.kind != Feed::Kind::Recording) {
    elapsed_ticks = std::llround(elapsed.count() * kTicksPerSecond);
  }
  CodedFrame frame = stamp(packet, facts.track, facts.time_base, clock_, elapsed_ticks);
  frame.arrival = await_turn(arrival, stop);

  if (stream_.packets) {
    stream_.packets->add(frame);
  }
  if (facts.kind == Feed::Kind::Recording && !pacer_) {
    backlog_.push(std::move(frame), stop);
  } else if (const int dropped = backlog_.offer(std::move(frame)); dropped > 0) {
    host_.count_dropped(dropped);
  }
  // A file's clock starts once its decoder has opened, which for one among many takes seconds.
  if (facts.kind == Feed::Kind::Recording && pacer_ && !std::exchange(has_begun_, true)) {
    backlog_.await_hunger(stop);
    pacer_->resume(seconds_of(clock_.latest()));
  }
}

Arrival Receiver::await_turn(const Arrival& actual, const std::stop_token& stop) {
  if (!pacer_) {
    return actual;
  }
  const double time = seconds_of(clock_.latest());
  // Frames that the network held up would all be overdue, and be dropped as if for overload.
  if (actual.received - last_turn_ > kWaitForNetwork && is_camera(source_.source)) {
    pacer_->resume_if_overdue(time);
  }
  const Arrival paced = pacer_->await(time, stop);
  last_turn_ = steady_clock::now();
  return paced;
}

void Receiver::note_loss(const std::string& problem) {
  host_.update([&](StreamStats& stats) {
    stats.state = StreamState::Retrying;
    stats.problem = problem;
  });
}

}  // namespace zerohop
