#include "media/video_reader.hpp"

#include <utility>

#include <fmt/format.h>

#include "media/container/demuxer.hpp"
#include "media/container/playback.hpp"
#include "media/cutting/cut_plan.hpp"
#include "media/cutting/cut_reader.hpp"
#include "media/cutting/survey.hpp"
#include "media/decoder.hpp"
#include "media/frames/importer.hpp"
#include "media/live/packet_log.hpp"
#include "media/live/packet_stamper.hpp"

namespace zerohop {
namespace {

constexpr const char* kOneDecoder = "one decoder";

std::string cutting_subject(const std::filesystem::path& path) {
  return "cutting for " + path.string();
}

/// Keeps a file's latest packets, for Stream::packets.
class Replay {
 public:
  Replay(const Demuxer& demuxer, double seconds)
      : log_(std::make_shared<PacketLog>(seconds)),
        track_(std::make_shared<CodedTrack>(demuxer.parameters(), demuxer.framing())),
        time_base_(demuxer.time_base()) {
    clock_.set_rate(demuxer.describe().fps);
  }
  ~Replay() { log_->close(); }
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  const std::shared_ptr<PacketLog>& log() const { return log_; }

  void add(const AVPacket& packet) {
    // The frames' times start at the first that decodes.
    has_keyframe_ |= (packet.flags & AV_PKT_FLAG_KEY) != 0;
    if (has_keyframe_) {
      log_->add(stamp(*av::own(av_packet_clone(&packet)), track_, time_base_, clock_));
    }
  }

 private:
  std::shared_ptr<PacketLog> log_;
  std::shared_ptr<const CodedTrack> track_;
  AVRational time_base_;
  PacketClock clock_;
  bool has_keyframe_ = false;
};

class VideoReader final : public FrameReader {
 public:
  VideoReader(Demuxer demuxer, ReaderHost& host, const ReaderOptions& options)
      : demuxer_(std::move(demuxer)),
        decoder_(host, demuxer_.decoder_config(options.decode)),
        importer_(host),
        playback_(demuxer_, host),
        packet_(av::own(av_packet_alloc())),
        frame_(av::own(av_frame_alloc())) {
    if (options.replay_seconds) {
      replay_.emplace(demuxer_, *options.replay_seconds);
    }
  }

  Stream describe() const override {
    Stream stream = demuxer_.describe();
    stream.packets = replay_ ? replay_->log() : nullptr;
    return stream;
  }

  std::optional<Frame> read() override {
    if (!decode_next()) {
      playback_.end(decoder_.flaws());
      return std::nullopt;
    }
    require_sane_size({frame_->width, frame_->height}, demuxer_.source());
    Frame frame =
        playback_.show(importer_.import(*frame_, demuxer_.framing()), Timestamps::of(*frame_));
    av_frame_unref(frame_.get());
    return frame;
  }

 private:
  bool decode_next() {
    while (!decoder_.receive(*frame_)) {
      if (has_read_all_) {
        return false;
      }
      has_read_all_ = !demuxer_.read(*packet_);
      if (replay_ && !has_read_all_) {
        replay_->add(*packet_);
      }
      has_read_all_ ? decoder_.send_end() : decoder_.send(*packet_);
    }
    return true;
  }

  Demuxer demuxer_;
  Decoder decoder_;
  FrameImporter importer_;
  Playback playback_;
  av::Owned<AVPacket> packet_;
  av::Owned<AVFrame> frame_;
  std::optional<Replay> replay_;
  bool has_read_all_ = false;
};

}  // namespace

std::unique_ptr<FrameReader> open_video(const std::filesystem::path& path, ReaderHost& host,
                                        const ReaderOptions& options) {
  const DecodeMode mode = options.decode;
  Cutting cutting = options.cutting;
  // A cut file is read further ahead than its packets are kept.
  cutting.decoders = options.replay_seconds ? 1 : cutting.decoders;
  Demuxer demuxer(path, host.stopping(), options.sound_listeners);
  const CutPlan plan = plan_cuts(demuxer, host.queue(), mode, cutting);
  if (plan.means.decoders > 1) {
    host.report(
        {cutting_subject(path), fmt::format("{} decoders", plan.means.decoders), plan.reason});
    return make_cut_reader(std::move(demuxer), host, mode, plan.means);
  }
  if (cutting.decoders != 1) {
    host.report({cutting_subject(path), kOneDecoder, plan.reason});
  }
  return std::make_unique<VideoReader>(std::move(demuxer), host, options);
}

Choice explain_cutting(const std::filesystem::path& path, std::int64_t max_frames) {
  const std::string subject = cutting_subject(path);
  // Opening a pipe would eat its data.
  if (const std::optional<std::string> obstacle = obstacle_in_kind_of(path)) {
    return {subject, kOneDecoder, *obstacle};
  }
  try {
    Demuxer demuxer(path);
    const Survey found = survey(demuxer, max_frames);
    return found.obstacle.empty() ? Choice{subject, "possible", found.describe_pieces()}
                                  : Choice{subject, kOneDecoder, found.obstacle};
  } catch (const Error& error) {
    // The rest of the plan still holds. A run reports this in full.
    return {subject, kOneDecoder, error.cause()};
  }
}

}  // namespace zerohop
