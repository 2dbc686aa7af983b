#include "media/video_reader.hpp"

#include <utility>

#include <fmt/format.h>

#include "media/cutting/cut_plan.hpp"
#include "media/cutting/cut_reader.hpp"
#include "media/cutting/survey.hpp"
#include "media/decoder.hpp"
#include "media/demuxer.hpp"
#include "media/frame_clock.hpp"
#include "media/frame_import.hpp"

namespace zerohop {
namespace {

constexpr const char* kOneDecoder = "one decoder";

std::string cutting_subject(const std::filesystem::path& path) {
  return "cutting for " + path.string();
}

class VideoReader final : public FrameReader {
 public:
  VideoReader(Demuxer demuxer, ReaderHost& host, DecodeMode mode)
      : host_(host),
        demuxer_(std::move(demuxer)),
        decoder_(host, demuxer_.decoder_config(mode)),
        importer_(host),
        clock_(demuxer_.describe(), demuxer_.time_base()),
        packet_(av::own(av_packet_alloc())),
        frame_(av::own(av_frame_alloc())) {}

  Stream describe() const override { return demuxer_.describe(); }

  std::optional<Frame> read() override {
    if (!decode_next()) {
      if (const auto loss = demuxer_.loss(frames_, decoder_.damaged_packets())) {
        host_.defer_error(*loss);
      }
      return std::nullopt;
    }
    ++frames_;
    require_sane_size({frame_->width, frame_->height}, demuxer_.source());
    Frame frame{.image = importer_.import(*frame_, demuxer_.display_matrix()),
                .time = clock_.next(Timestamps::of(*frame_))};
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

  ReaderHost& host_;
  Demuxer demuxer_;
  Decoder decoder_;
  FrameImporter importer_;
  FrameClock clock_;
  av::Owned<AVPacket> packet_;
  av::Owned<AVFrame> frame_;
  std::int64_t frames_ = 0;
  bool has_read_all_ = false;
};

}  // namespace

std::unique_ptr<FrameReader> open_video(const std::filesystem::path& path, ReaderHost& host,
                                        DecodeMode mode, const Cutting& cutting) {
  Demuxer demuxer(path);
  const CutPlan plan = plan_cuts(demuxer, host.queue(), mode, cutting);
  if (plan.means.decoders > 1) {
    host.report(
        {cutting_subject(path), fmt::format("{} decoders", plan.means.decoders), plan.reason});
    return make_cut_reader(std::move(demuxer), host, mode, plan.means);
  }
  if (cutting.decoders != 1) {
    host.report({cutting_subject(path), kOneDecoder, plan.reason});
  }
  return std::make_unique<VideoReader>(std::move(demuxer), host, mode);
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
