#include "media/demuxer.hpp"

#include <cmath>
#include <string_view>

#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop {
namespace {

constexpr double kImplausibleFps = 1000;

av::Owned<AVFormatContext> open_container(const std::filesystem::path& path) {
  av::silence_log();
  av::Options options;
  options.set("protocol_whitelist", "file");
  // Or a name with %d in it would be taken for a numbered series.
  options.set("pattern_type", "none");

  AVFormatContext* opened = nullptr;
  int status = avformat_open_input(&opened, av::url_of(path).c_str(), nullptr, options.get());
  av::Owned<AVFormatContext> container(opened);
  if (status >= 0) {
    // FFmpeg would play a text file as a film of a terminal.
    const bool is_text = std::string_view(opened->iformat->name) == "tty";
    status = is_text ? AVERROR_INVALIDDATA : avformat_find_stream_info(opened, nullptr);
  }
  if (status < 0) {
    throw Error("codec.unrecognised",
                fmt::format("'{}' is no video or image that can be read ({})", path.string(),
                            av::describe(status)),
                "check that it is complete and that a player opens it");
  }
  return container;
}

}  // namespace

Demuxer::Demuxer(const std::filesystem::path& path)
    : source_(path), container_(open_container(path)) {
  const int index = av_find_best_stream(container_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
  if (index < 0 || (container_->streams[index]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
    throw Error("codec.no_video", fmt::format("'{}' has no video track", source_),
                "give a video, an image or a folder of images");
  }
  track_ = container_->streams[index];
  for (AVStream* track : std::span(container_->streams, container_->nb_streams)) {
    track->discard = track == track_ ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
  }
}

Stream Demuxer::describe() const {
  Stream stream{.source = source_, .ticks_per_second = track_->time_base.den};
  const AVRational rate = av_guess_frame_rate(container_.get(), track_, nullptr);
  // With no timestamps to go by, FFmpeg offers the clock's own rate.
  if (rate.num > 0 && rate.den > 0 && av_q2d(rate) < kImplausibleFps) {
    stream.fps = av_q2d(rate);
  }
  stream.expected_frames = track_->nb_frames;
  if (stream.expected_frames == 0 && container_->duration > 0) {
    stream.expected_frames = std::llround(stream.fps * container_->duration / AV_TIME_BASE);
  }
  return stream;
}

std::span<const std::uint8_t> Demuxer::display_matrix() const {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  const AVPacketSideData* const found =
      av_packet_side_data_get(track_->codecpar->coded_side_data,
                              track_->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  return found != nullptr ? std::span(found->data, found->size) : std::span<std::uint8_t>();
#else
  std::size_t size = 0;
  const std::uint8_t* const data =
      av_stream_get_side_data(track_, AV_PKT_DATA_DISPLAYMATRIX, &size);
  return {data, size};
#endif
}

bool Demuxer::read(AVPacket& packet) {
  while (true) {
    av_packet_unref(&packet);
    const int status = av_read_frame(container_.get(), &packet);
    if (status < 0) {
      if (status != AVERROR_EOF) {
        failure_ = av::describe(status);
      }
      return false;
    }
    if (packet.stream_index == track_->index) {
      return true;
    }
  }
}

}  // namespace zerohop
