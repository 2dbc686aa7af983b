#include "media/sound/sound_writer.hpp"

#include <limits>
#include <utility>

#include <fmt/format.h>

namespace zerohop {
namespace {

/// A decoder needs a packet or two from before the first that is heard.
constexpr double kSecondsOfRunUp = 0.1;

/// AAC from a transport stream lacks the header that MP4 needs.
bool can_be_copied(const AVCodecParameters& sound) {
  constexpr int kLowestMp3Rate = 16000;
  return (sound.codec_id == AV_CODEC_ID_AAC && sound.extradata_size > 0 && sound.sample_rate > 0) ||
         (sound.codec_id == AV_CODEC_ID_MP3 && sound.sample_rate >= kLowestMp3Rate);
}

}  // namespace

SoundWriter::SoundWriter(std::shared_ptr<SoundTrack> sound, Mp4Muxer& file)
    : sound_(std::move(sound)), listener_(sound_->listen()), file_(file) {
  const AVCodecParameters& source = sound_->parameters();
  if (can_be_copied(source)) {
    track_ = &file.add_track(source, {1, source.sample_rate});
    return;
  }
  coder_ = AacCoder::open(source, sound_->time_base());
  if (coder_) {
    track_ = &file.add_track(coder_->encoder());
  }
}

Choice SoundWriter::choice() const {
  const char* const codec = avcodec_get_name(sound_->parameters().codec_id);
  if (track_ == nullptr) {
    return {.choice = "left out", .detail = fmt::format("FFmpeg cannot convert {}", codec)};
  }
  return coder_ ? Choice{.choice = "aac", .detail = fmt::format("converted from {}", codec)}
                : Choice{.choice = codec, .detail = "copied"};
}

void SoundWriter::write_until(double time) {
  const AVRational time_base = sound_->time_base();
  while (const av::Owned<AVPacket> packet = sound_->take(listener_, time)) {
    if (track_ == nullptr ||
        static_cast<double>(packet->pts) * av_q2d(time_base) < -kSecondsOfRunUp) {
      continue;
    }
    if (coder_) {
      coder_->send(*packet);
      write_coded();
    } else {
      write(*packet, time_base);
    }
  }
}

void SoundWriter::finish(double last_time, double frame_length) {
  write_until(sound_->is_last_frame(last_time) ? std::numeric_limits<double>::infinity()
                                               : last_time + frame_length);
  if (coder_) {
    coder_->send_end();
    write_coded();
  }
}

void SoundWriter::write_coded() {
  while (coder_->receive(*coded_)) {
    write(*coded_, coder_->encoder().time_base);
  }
}

// Sound overlaps where recordings were joined, and MP4 cannot hold that.
void SoundWriter::write(AVPacket& packet, AVRational time_base) {
  av_packet_rescale_ts(&packet, time_base, track_->time_base);
  if (packet.size > 0 && packet.pts >= earliest_.value_or(packet.pts)) {
    earliest_ = packet.pts + packet.duration / 2 + 1;
    packet.flags = AV_PKT_FLAG_KEY;
    file_.write(*track_, packet);
  }
}

}  // namespace zerohop
