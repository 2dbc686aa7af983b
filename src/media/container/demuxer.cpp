#include "media/container/demuxer.hpp"

#include <memory>

#include "media/container/tracks.hpp"
#include "media/sound/sound_track.hpp"

namespace zerohop {
namespace {

/// FFmpeg may put a packet's mark of damage on the one before it.
constexpr int kPacketsInParser = 2;

}  // namespace

Demuxer::Demuxer(const std::filesystem::path& path, const std::stop_token& stop,
                 int sound_listeners)
    : container_(path, stop),
      parameters_(av::own(avcodec_parameters_alloc())),
      time_base_(container_.lead().time_base),
      framing_(Framing::of(container_.lead())),
      description_(describe_track(container_.context(), container_.lead(), path)) {
  av::require_memory(avcodec_parameters_copy(parameters_.get(), container_.lead().codecpar));
  if (framing_.orientation.transpose) {
    description_.pixel_aspect = 1 / description_.pixel_aspect;
  }
  if (AVStream* const sound = container_.sound(); sound != nullptr && sound_listeners > 0) {
    description_.sound = std::make_shared<SoundTrack>(*sound, sound_listeners);
  } else if (sound != nullptr) {
    sound->discard = AVDISCARD_ALL;
  }
}

Decoder::Config Demuxer::decoder_config(DecodeMode mode) const {
  return {.source = source(),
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

void Demuxer::count(const AVPacket& packet) {
  if ((packet.flags & AV_PKT_FLAG_KEY) != 0) {
    lead_in_ = lead_in_.value_or(packets_);
    // Where transport streams were joined, their packet counters jump just before a keyframe.
    const bool can_be_joined = (container_.context().iformat->flags & AVFMT_TS_DISCONT) != 0;
    if (can_be_joined && last_incomplete_ && packets_ - *last_incomplete_ <= kPacketsInParser) {
      --incomplete_packets_;
    }
    last_incomplete_.reset();
  }
  if ((packet.flags & AV_PKT_FLAG_CORRUPT) != 0) {
    ++incomplete_packets_;
    last_incomplete_ = packets_;
  }
  packets_ += (packet.flags & AV_PKT_FLAG_DISCARD) == 0 ? 1 : 0;
}

bool Demuxer::read_from_file(AVPacket& packet) {
  for (; container_.read(packet); av_packet_unref(&packet)) {
    if (packet.stream_index == container_.lead().index) {
      count(packet);
      return true;
    }
    if (description_.sound) {
      description_.sound->add(packet);
    }
  }
  return false;
}

}  // namespace zerohop
