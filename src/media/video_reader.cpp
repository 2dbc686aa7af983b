#include "media/video_reader.hpp"

#include <fmt/format.h>

#include "media/decoder.hpp"
#include "media/demuxer.hpp"
#include "media/frame_import.hpp"
#include "media/timeline.hpp"

namespace zerohop {
namespace {

class VideoReader final : public FrameReader {
 public:
  VideoReader(const std::filesystem::path& path, ReaderHost& host, DecodeMode mode)
      : host_(host),
        demuxer_(path),
        decoder_(host, {.source = demuxer_.source(),
                        .codec = demuxer_.track().codecpar->codec_id,
                        .track = &demuxer_.track(),
                        .mode = mode,
                        .may_lag = true}),
        importer_(host),
        timeline_(demuxer_.describe()),
        packet_(av::own(av_packet_alloc())),
        frame_(av::own(av_frame_alloc())) {}

  Stream describe() const override { return demuxer_.describe(); }

  std::optional<Frame> read() override {
    if (!decode_next()) {
      report_losses();
      return std::nullopt;
    }
    ++frames_;
    require_sane_size({frame_->width, frame_->height}, demuxer_.source());

    std::optional<std::int64_t> ticks;
    if (frame_->best_effort_timestamp != AV_NOPTS_VALUE) {
      ticks = frame_->best_effort_timestamp * demuxer_.track().time_base.num;
    }
    Frame frame{.image = importer_.import(*frame_, demuxer_.display_matrix()),
                .time = timeline_.next(ticks)};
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
      has_read_all_ ? decoder_.send_end() : decoder_.send(*packet_);
    }
    return true;
  }

  void report_losses() const {
    const std::string& failure = demuxer_.failure();
    if (frames_ > 0 && decoder_.damaged_packets() == 0 && failure.empty()) {
      return;
    }
    const std::string early_end = failure.empty() ? "" : ", and it ends early (" + failure + ")";
    host_.defer_error(
        Error("codec.damaged",
              fmt::format("'{}' is damaged: frames decoded: {}, bad packets: {}{}",
                          demuxer_.source(), frames_, decoder_.damaged_packets(), early_end),
              "the frames that decoded were kept; get an intact copy for the rest"));
  }

  ReaderHost& host_;
  Demuxer demuxer_;
  Decoder decoder_;
  FrameImporter importer_;
  Timeline timeline_;
  av::Owned<AVPacket> packet_;
  av::Owned<AVFrame> frame_;
  std::int64_t frames_ = 0;
  bool has_read_all_ = false;
};

}  // namespace

std::unique_ptr<FrameReader> open_video(const std::filesystem::path& path, ReaderHost& host,
                                        DecodeMode mode) {
  return std::make_unique<VideoReader>(path, host, mode);
}

}  // namespace zerohop
