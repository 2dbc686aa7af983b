#include "media/sound/sound_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/files.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace zerohop {

SoundReader::SoundReader(const std::filesystem::path& path, int rate, const std::stop_token& stop)
    : path_(path), rate_(rate), container_(path, stop, Container::Lead::Sound) {
  const AVStream& track = container_.lead();
  const AVCodec* const codec = avcodec_find_decoder(track.codecpar->codec_id);
  decoder_ = av::own(avcodec_alloc_context3(codec));
  av::require_memory(avcodec_parameters_to_context(decoder_.get(), track.codecpar));
  decoder_->pkt_timebase = track.time_base;
  if (codec == nullptr || avcodec_open2(decoder_.get(), codec, nullptr) < 0) {
    throw Error("codec.unsupported",
                fmt::format("FFmpeg cannot decode the {} sound of {}",
                            avcodec_get_name(track.codecpar->codec_id), quoted(path)),
                "convert it to WAV");
  }
  if (const std::int64_t start = container_.context().start_time; start != AV_NOPTS_VALUE) {
    position_ = av_rescale(start, rate, AV_TIME_BASE);
  }
}

double SoundReader::seconds() const {
  return static_cast<double>(std::max<std::int64_t>(container_.context().duration, 0)) /
         AV_TIME_BASE;
}

std::size_t SoundReader::read(std::span<float> into) {
  std::span<float> rest = into;
  while (!rest.empty() && (silence_ > 0 || !ready_.empty() || decode_next())) {
    const std::size_t silent = std::min<std::size_t>(silence_, rest.size());
    const std::size_t heard = std::min(ready_.size(), rest.size() - silent);
    std::copy_n(ready_.begin(), heard, std::fill_n(rest.begin(), silent, 0.0F));
    silence_ -= static_cast<std::int64_t>(silent);
    ready_ = ready_.subspan(heard);
    rest = rest.subspan(silent + heard);
  }
  return into.size() - rest.size();
}

bool SoundReader::decode_next() {
  const int status = avcodec_receive_frame(decoder_.get(), decoded_.get());
  if (status >= 0) {
    if (decoded_->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC) {
      av_channel_layout_default(&decoded_->ch_layout, decoded_->ch_layout.nb_channels);
    }
    note_gap_before(*decoded_);
    // It also fails when the sound's format changes, as a broadcast's may.
    if (!resample(decoded_.get())) {
      renew_resampler();
      faults_ += resample(decoded_.get()) ? 0 : 1;
    }
    return true;
  }
  if (has_ended_) {
    return resample(nullptr) && !ready_.empty();
  }
  has_ended_ = !container_.read(*packet_);
  const bool is_empty = !has_ended_ && packet_->size == 0;
  const bool is_refused =
      !is_empty && avcodec_send_packet(decoder_.get(), has_ended_ ? nullptr : packet_.get()) < 0;
  faults_ += is_refused || status != AVERROR(EAGAIN) ? 1 : 0;
  av_packet_unref(packet_.get());
  return true;
}

void SoundReader::note_gap_before(const AVFrame& frame) {
  // Timestamps are often rounded. And one that leaps further than this is a new clock.
  const std::int64_t shortest = rate_ / 10;
  const std::int64_t longest = std::int64_t{rate_} * 3600;
  if (frame.pts == AV_NOPTS_VALUE) {
    return;
  }
  const std::int64_t due = av_rescale_q(frame.pts, decoder_->pkt_timebase, {1, rate_});
  const double gap = static_cast<double>(due) - static_cast<double>(position_);
  if (std::abs(gap) > static_cast<double>(shortest) && due < INT64_MAX / 2) {
    silence_ = gap > 0 && gap < static_cast<double>(longest) ? due - position_ : 0;
    position_ = due;
  }
}

void SoundReader::renew_resampler() {
  resampler_ = av::own(swr_alloc());
  // Otherwise channels would add up to more than 1.
  av_opt_set_double(resampler_.get(), "rematrix_maxval", 1, 0);
}

bool SoundReader::resample(const AVFrame* frame) {
  av_frame_unref(resampled_.get());
  resampled_->format = AV_SAMPLE_FMT_FLT;
  resampled_->sample_rate = rate_;
  av_channel_layout_default(&resampled_->ch_layout, 1);
  if (!resampler_ || swr_convert_frame(resampler_.get(), resampled_.get(), frame) < 0) {
    resampler_ = nullptr;
    return false;
  }
  ready_ = {reinterpret_cast<const float*>(resampled_->data[0]),
            static_cast<std::size_t>(resampled_->nb_samples)};
  position_ += resampled_->nb_samples;
  return true;
}

std::optional<Error> SoundReader::damage() const {
  const std::int64_t faults = faults_ + container_.faults();
  if (faults == 0 && container_.early_end().empty()) {
    return std::nullopt;
  }
  return Error("codec.damaged",
               fmt::format("the sound of {} is damaged ({})", quoted(path_),
                           faults > 0 ? fmt::format("{} of its packets did not decode", faults)
                                      : container_.early_end()),
               "the rest was used; copy or record the file again");
}

}  // namespace zerohop
