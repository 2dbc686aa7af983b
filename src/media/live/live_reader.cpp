#include "media/live/live_reader.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "core/files.hpp"
#include "core/stopwatch.hpp"
#include "media/decoder.hpp"
#include "media/frames/importer.hpp"
#include "media/gstreamer/reader.hpp"
#include "media/live/receiver.hpp"
#include "media/live/recording_reader.hpp"
#include "media/live/stills_player.hpp"

namespace zerohop {
namespace {

/// NVDEC's sessions open one at a time, at their first packets. Streams queue here, and not inside
/// FFmpeg, so that those that are stopped meanwhile open none.
std::unique_lock<std::mutex> await_turn_to_open(ReaderHost& host) {
  static std::mutex opening;
  if (host.queue().device().device().kind != DeviceKind::Cuda) {
    return {};
  }
  std::unique_lock turn(opening);
  if (host.stopping().stop_requested()) {
    throw Cancelled();
  }
  return turn;
}

/// Decodes what a Receiver takes. It holds a decoder only while packets come.
class LiveReader final : public FrameReader {
 public:
  LiveReader(const LiveSource& source, LiveHost& host)
      : shown_(without_passwords(source.source)),
        mode_(source.decode),
        host_(host),
        receiver_(source, host) {}

  Stream describe() const override { return receiver_.describe(); }

  std::optional<Frame> read() override {
    if (!std::exchange(has_started_, true)) {
      receiver_.start();
    }
    while (true) {
      try {
        if (std::optional<Frame> frame = take_decoded()) {
          return frame;
        }
        if (!feed_decoder()) {
          break;
        }
      } catch (const Error& error) {
        // A camera may return with another codec, and memory may come free.
        if (!is_perishable_ ||
            !(is_fault_of_input(error) || error.code() == "resource.gpu_memory")) {
          throw;
        }
        give_up_until_keyframe(error);
      }
    }
    if (!host_.stopping().stop_requested()) {
      receiver_.throw_if_failed();
    }
    return std::nullopt;
  }

 private:
  struct Session {
    Session(LiveHost& host, std::shared_ptr<const CodedTrack> coded, Decoder::Config config)
        : track(std::move(coded)), decoder(host, std::move(config)), importer(host) {}

    std::shared_ptr<const CodedTrack> track;
    Decoder decoder;
    FrameImporter importer;
    std::int64_t flaws = 0;
    bool is_draining = false;
    /// Of the latest frame, once one has been announced.
    Size size;
  };

  struct Sent {
    std::int64_t ticks = 0;
    Arrival arrival;
  };

  /// False at the end.
  bool feed_decoder() {
    if (session_ && session_->is_draining) {
      session_.reset();
    }
    if (!next_) {
      next_ = receiver_.backlog().pop(host_.stopping());
      working_ = {};
    }
    if (session_ && (!next_ || next_->frame.track != session_->track || needs_threads(*next_))) {
      session_->decoder.send_end();
      session_->is_draining = true;
      return true;
    }
    if (!next_) {
      return false;
    }
    const Backlog::Item item = std::move(*next_);
    next_.reset();
    item.frame.packet ? send(item) : host_.release_memory();
    return true;
  }

  /// Threads hold frames back, so a camera gets them only once one thread has proved too slow.
  bool needs_threads(const Backlog::Item& item) {
    return item.follows_gap && session_->decoder.is_software() && Decoder::software_cores() > 1 &&
           !std::exchange(may_lag_, true);
  }

  void send(const Backlog::Item& item) {
    const CodedFrame& frame = item.frame;
    is_perishable_ = item.is_perishable;
    if (!session_ && !frame.is_keyframe) {
      host_.count_dropped(1);
      return;
    }
    next_in_turn_ = !session_ || item.follows_gap ? packets_ : next_in_turn_;
    std::unique_lock<std::mutex> turn;
    if (!session_) {
      turn = await_turn_to_open(host_);
      session_ =
          std::make_unique<Session>(host_, frame.track,
                                    Decoder::Config{.source = shown_,
                                                    .codec = frame.track->parameters().codec_id,
                                                    .track = &frame.track->parameters(),
                                                    .time_base = {1, kTicksPerSecond},
                                                    .mode = mode_,
                                                    .may_lag = may_lag_ || !is_perishable_});
    } else if (item.follows_gap) {
      session_->decoder.restart();
    }
    av::require_memory(av_packet_ref(packet_.get(), frame.packet.get()));
    sent_[packets_ % sent_.size()] = {frame.ticks, frame.arrival};
    session_->decoder.send(*packet_, packets_++);
  }

  std::optional<Frame> take_decoded() {
    while (session_ && session_->decoder.receive(*frame_)) {
      require_sane_size({frame_->width, frame_->height}, shown_);
      if (!is_perishable_ || host_.make_room()) {
        return import();
      }
      host_.count_dropped(1);
      ++next_in_turn_;
    }
    if (session_ && session_->decoder.flaws() != session_->flaws) {
      const std::int64_t before = std::exchange(session_->flaws, session_->decoder.flaws());
      host_.update([&](StreamStats& stats) { stats.damaged_frames += session_->flaws - before; });
    }
    return std::nullopt;
  }

  /// Raw streams and AVI time packets in the order of decoding alone. Their frames get the same
  /// times in the order of showing.
  std::int64_t ticks_of(const AVFrame& frame) {
    constexpr int kMostReordered = 16;
    const std::int64_t own = Decoder::packet_number_of(frame);
    const std::int64_t in_turn = std::clamp(next_in_turn_, own - kMostReordered, packets_ - 1);
    next_in_turn_ = in_turn + 1;
    return sent_[(frame.pts == AV_NOPTS_VALUE ? in_turn : own) % sent_.size()].ticks;
  }

  Frame import() {
    const Sent& sent = sent_[Decoder::packet_number_of(*frame_) % sent_.size()];
    ticks_ = std::max(ticks_of(*frame_), ticks_ + 1);
    Frame frame{.image = session_->importer.import(*frame_, session_->track->framing()),
                .time = seconds_of(ticks_)};
    frame.seconds = std::exchange(working_, {}).seconds();
    if (is_perishable_) {
      frame.arrival = sent.arrival;
    }
    if (std::exchange(session_->size, frame.image.size()) != frame.image.size()) {
      session_->track->learn_from(*frame_);
      host_.update([](StreamStats& stats) {
        // Its last frames may come after the connection has gone.
        if (stats.state != StreamState::Retrying) {
          stats.state = StreamState::Running;
          stats.problem.clear();
        }
      });
    }
    av_frame_unref(frame_.get());
    return frame;
  }

  void give_up_until_keyframe(const Error& error) {
    av_frame_unref(frame_.get());
    session_.reset();
    host_.release_memory();
    host_.update([&](StreamStats& stats) {
      stats.state =
          stats.state == StreamState::Running ? StreamState::AwaitingKeyframe : stats.state;
      stats.problem = error.what();
    });
  }

  std::string shown_;
  DecodeMode mode_;
  LiveHost& host_;
  av::Owned<AVPacket> packet_ = av::own(av_packet_alloc());
  av::Owned<AVFrame> frame_ = av::own(av_frame_alloc());
  std::unique_ptr<Session> session_;
  /// It waits while the session before it drains.
  std::optional<Backlog::Item> next_;
  /// More than any decoder holds back.
  std::array<Sent, 128> sent_;
  Stopwatch working_;
  std::int64_t packets_ = 0;
  std::int64_t next_in_turn_ = 0;
  std::int64_t ticks_ = -1;
  bool is_perishable_ = false;
  bool may_lag_ = false;
  bool has_started_ = false;
  Receiver receiver_;
};

}  // namespace

std::unique_ptr<FrameReader> open_live(const LiveSource& source, LiveHost& host) {
  if (const std::optional<std::string> launch = gstreamer_launch(source.source)) {
    return gst::open_reader(*launch, source.options, host);
  }
  require_decoder(source.decode, without_passwords(source.source), host.queue());
  if (source.options.loop && !is_camera(source.source) && !is_plain_file(source.source) &&
      !is_folder(source.source) &&
      (source.source == kStandardStream || is_readable(source.source))) {
    throw Error("misconfig.option", "a pipe cannot be repeated", "name a file, or do not loop");
  }
  if (!is_camera(source.source) && !source.options.realtime && !source.options.loop) {
    return open_recording(source, host);
  }
  if (is_camera(source.source) || is_video(source.source)) {
    return std::make_unique<LiveReader>(source, host);
  }
  return open_stills_player(source, host);
}

}  // namespace zerohop
