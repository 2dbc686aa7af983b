#include "media/video_reader.hpp"

#include <fmt/format.h>

#include "media/decoder.hpp"
#include "media/frame_import.hpp"
#include "media/timeline.hpp"

namespace zerohop {
namespace {

class VideoReader final : public FrameReader {
 public:
  VideoReader(const std::filesystem::path& path, ReaderHost& host, DecodeMode mode)
      : host_(host),
        demuxer_(path),
        decoder_(demuxer_, host.queue(), mode),
        importer_(host),
        timeline_(demuxer_.describe()),
        frame_(av::own(av_frame_alloc())) {}

  Stream describe() const override { return demuxer_.describe(); }

  std::optional<Frame> read() override {
    if (!decoder_.read(*frame_)) {
      report_losses();
      return std::nullopt;
    }
    ++frames_;
    require_sane_size({frame_->width, frame_->height}, demuxer_.source());
    announce_decoder(frame_->format == AV_PIX_FMT_CUDA);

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
  void announce_decoder(bool on_gpu) {
    if (on_gpu_ != on_gpu) {
      on_gpu_ = on_gpu;
      host_.chose_decoder(on_gpu ? "nvdec" : "software", decoder_.detail());
    }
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
  av::Owned<AVFrame> frame_;
  std::int64_t frames_ = 0;
  std::optional<bool> on_gpu_;
};

}  // namespace

std::unique_ptr<FrameReader> open_video(const std::filesystem::path& path, ReaderHost& host,
                                        DecodeMode mode) {
  return std::make_unique<VideoReader>(path, host, mode);
}

}  // namespace zerohop
