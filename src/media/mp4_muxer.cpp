#include "media/mp4_muxer.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "core/files.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace zerohop {
namespace {

/// How long the first fragment waits for a track that starts late.
constexpr double kMostSecondsBeforeHeader = 30;

}  // namespace

Mp4Muxer::Mp4Muxer(std::filesystem::path path) : path_(std::move(path)) {
  AVFormatContext* made = nullptr;
  check(avformat_alloc_output_context2(&made, nullptr, "mp4", av::url_of(path_).c_str()));
  container_.reset(made);
}

void Mp4Muxer::check(int status) const {
  if (status < 0) {
    throw write_error(path_, AVUNERROR(status));
  }
}

AVStream& Mp4Muxer::add_track(const AVCodecParameters& codec, AVRational time_base) {
  AVStream* const track = avformat_new_stream(container_.get(), nullptr);
  av::require_memory(track != nullptr ? avcodec_parameters_copy(track->codecpar, &codec) : -1);
  // The source's container may have another name for the codec.
  track->codecpar->codec_tag = 0;
  track->time_base = time_base;
  track->sample_aspect_ratio = codec.sample_aspect_ratio;
  held_.push_back(av::own(av_packet_alloc()));
  return *track;
}

AVStream& Mp4Muxer::add_track(const AVCodecContext& encoder) {
  const auto codec = av::own(avcodec_parameters_alloc());
  av::require_memory(avcodec_parameters_from_context(codec.get(), &encoder));
  return add_track(*codec, encoder.time_base);
}

void Mp4Muxer::begin() {
  // The header waits for the first fragment, so that it can say where each track starts.
  check(av_opt_set(container_->priv_data, "movflags", "frag_custom+delay_moov", 0));
  // From 7.1 FFmpeg can end with an ordinary file, whose length and index players read at once.
  av_opt_set(container_->priv_data, "movflags", "+hybrid_fragmented", 0);
  make_folders(path_.parent_path());
  check(avio_open(&container_->pb, container_->url, AVIO_FLAG_WRITE));
  check(avformat_write_header(container_.get(), nullptr));
}

void Mp4Muxer::write(const AVStream& track, AVPacket& packet) {
  AVPacket& held = *held_[track.index];
  if (held.size > 0) {
    held.duration = packet.dts - held.dts;
    pass_on(held);
    if (track.index == 0 && (packet.flags & AV_PKT_FLAG_KEY) != 0 &&
        can_end_fragment(static_cast<double>(packet.dts) * av_q2d(track.time_base))) {
      end_fragment();
    }
  }
  packet.stream_index = track.index;
  av_packet_move_ref(&held, &packet);
}

bool Mp4Muxer::can_end_fragment(double time) const {
  const std::span tracks(container_->streams, container_->nb_streams);
  return time > kMostSecondsBeforeHeader ||
         std::ranges::all_of(tracks, [](const AVStream* track) { return track->nb_frames > 0; });
}

void Mp4Muxer::pass_on(AVPacket& packet) {
  if (has_fragment_ && container_->streams[packet.stream_index]->nb_frames == 0) {
    // The header is out, so only the fragment can still say when this track starts.
    av_opt_set(container_->priv_data, "movflags", "+frag_discont", 0);
  }
  check(av_write_frame(container_.get(), &packet));
  av_packet_unref(&packet);
}

void Mp4Muxer::end_fragment() {
  // The first flush gives only the header.
  if (!std::exchange(has_fragment_, true)) {
    check(av_write_frame(container_.get(), nullptr));
  }
  check(av_write_frame(container_.get(), nullptr));
  avio_flush(container_->pb);
  check(container_->pb->error);
}

void Mp4Muxer::finish() {
  for (const av::Owned<AVPacket>& held : held_) {
    if (held->size > 0) {
      pass_on(*held);
    }
  }
  check(av_write_trailer(container_.get()));
  check(avio_closep(&container_->pb));
}

}  // namespace zerohop
