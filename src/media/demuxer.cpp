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

Stream describe_track(AVFormatContext& container, AVStream& track, const std::string& source) {
  Stream stream{.source = source, .ticks_per_second = track.time_base.den};
  const AVRational rate = av_guess_frame_rate(&container, &track, nullptr);
  // With no timestamps to go by, FFmpeg offers the clock's own rate.
  if (rate.num > 0 && rate.den > 0 && av_q2d(rate) < kImplausibleFps) {
    stream.fps = av_q2d(rate);
  }
  stream.expected_frames = track.nb_frames;
  if (stream.expected_frames == 0 && container.duration > 0) {
    stream.expected_frames = std::llround(stream.fps * container.duration / AV_TIME_BASE);
  }
  return stream;
}

std::span<const std::uint8_t> display_matrix_of(const AVStream& track) {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  const AVPacketSideData* const found =
      av_packet_side_data_get(track.codecpar->coded_side_data, track.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  return found != nullptr ? std::span(found->data, found->size) : std::span<std::uint8_t>();
#else
  std::size_t size = 0;
  const std::uint8_t* const data =
      av_stream_get_side_data(&track, AV_PKT_DATA_DISPLAYMATRIX, &size);
  return {data, size};
#endif
}

}  // namespace

Demuxer::Demuxer(const std::filesystem::path& path)
    : source_(path),
      container_(open_container(path)),
      track_index_(av_find_best_stream(container_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0)),
      parameters_(av::own(avcodec_parameters_alloc())) {
  const std::span tracks(container_->streams, container_->nb_streams);
  if (track_index_ < 0 || (tracks[track_index_]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
    throw Error("codec.no_video", fmt::format("'{}' has no video track", source_),
                "give a video, an image or a folder of images");
  }
  AVStream& video = *tracks[track_index_];
  for (AVStream* track : tracks) {
    track->discard = track == &video ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
  }
  av::require_memory(avcodec_parameters_copy(parameters_.get(), video.codecpar));
  time_base_ = video.time_base;
  description_ = describe_track(*container_, video, source_);
  const std::span<const std::uint8_t> matrix = display_matrix_of(video);
  display_matrix_.assign(matrix.begin(), matrix.end());
}

Decoder::Config Demuxer::decoder_config(DecodeMode mode) const {
  return {.source = source_,
          .codec = parameters_->codec_id,
          .track = parameters_.get(),
          .time_base = time_base_,
          .mode = mode,
          .may_lag = true};
}

bool Demuxer::read(AVPacket& packet) {
  av_packet_unref(&packet);
  if (next_looked_at_ == looked_at_.size()) {
    return read_from_file(packet);
  }
  av_packet_move_ref(&packet, looked_at_[next_looked_at_++].get());
  return true;
}

const AVPacket* Demuxer::look_ahead() {
  looked_at_.reserve(kMostAhead);
  av::Owned<AVPacket> packet = av::own(av_packet_alloc());
  return read_from_file(*packet) ? looked_at_.emplace_back(std::move(packet)).get() : nullptr;
}

bool Demuxer::read_from_file(AVPacket& packet) {
  while (!has_ended_) {
    const int status = av_read_frame(container_.get(), &packet);
    if (status >= 0 && packet.stream_index == track_index_) {
      return true;
    }
    av_packet_unref(&packet);
    has_ended_ = status < 0;
    if (status < 0 && status != AVERROR_EOF) {
      failure_ = av::describe(status);
    }
  }
  return false;
}

std::optional<Error> Demuxer::loss(std::int64_t frames, std::int64_t damaged_packets) const {
  if (frames > 0 && damaged_packets == 0 && failure_.empty()) {
    return std::nullopt;
  }
  const std::string early_end = failure_.empty() ? "" : ", and it ends early (" + failure_ + ")";
  return Error("codec.damaged",
               fmt::format("'{}' is damaged: frames decoded: {}, bad packets: {}{}", source_,
                           frames, damaged_packets, early_end),
               "the frames that decoded were kept; get an intact copy for the rest");
}

}  // namespace zerohop
