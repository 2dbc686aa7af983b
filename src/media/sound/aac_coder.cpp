#include "media/sound/aac_coder.hpp"

#include <array>
#include <utility>

namespace zerohop {
namespace {

constexpr int kSampleRate = 48000;
constexpr int kBitsPerChannel = 80000;
/// The resampler's limit.
constexpr int kMostChannels = 64;
/// The resampler needs some beyond those that it gives.
constexpr int kSamplesOfContext = 512;
/// Timestamps are often rounded, so only a longer gap is taken for one.
constexpr int kShortestGap = kSampleRate / 10;

}  // namespace

std::unique_ptr<AacCoder> AacCoder::open(const AVCodecParameters& from, AVRational time_base) {
  const AVCodec* const decoding = avcodec_find_decoder(from.codec_id);
  const AVCodec* const encoding = avcodec_find_encoder_by_name("aac");
  if (decoding == nullptr || encoding == nullptr) {
    return nullptr;
  }
  auto coder = std::make_unique<AacCoder>();
  coder->decoder_ = av::own(avcodec_alloc_context3(decoding));
  av::require_memory(avcodec_parameters_to_context(coder->decoder_.get(), &from));
  coder->decoder_->pkt_timebase = time_base;

  coder->encoder_ = av::own(avcodec_alloc_context3(encoding));
  AVCodecContext& encoder = *coder->encoder_;
  av_channel_layout_default(&encoder.ch_layout, from.ch_layout.nb_channels == 1 ? 1 : 2);
  encoder.sample_fmt = AV_SAMPLE_FMT_FLTP;
  encoder.sample_rate = kSampleRate;
  encoder.time_base = {1, kSampleRate};
  encoder.bit_rate = std::int64_t{kBitsPerChannel} * encoder.ch_layout.nb_channels;
  encoder.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;

  const bool has_opened = avcodec_open2(coder->decoder_.get(), decoding, nullptr) >= 0 &&
                          avcodec_open2(&encoder, encoding, nullptr) >= 0;
  return has_opened ? std::move(coder) : nullptr;
}

void AacCoder::send(const AVPacket& packet) {
  if (packet.size > 0 && avcodec_send_packet(decoder_.get(), &packet) >= 0) {
    resample_decoded();
  }
}

void AacCoder::send_end() {
  avcodec_send_packet(decoder_.get(), nullptr);
  resample_decoded();
  has_ended_ = true;
}

void AacCoder::resample_decoded() {
  while (avcodec_receive_frame(decoder_.get(), decoded_.get()) >= 0) {
    if (decoded_->ch_layout.order == AV_CHANNEL_ORDER_UNSPEC) {
      av_channel_layout_default(&decoded_->ch_layout, decoded_->ch_layout.nb_channels);
    }
    if (decoded_->pts != AV_NOPTS_VALUE) {
      const std::int64_t due =
          av_rescale_q(decoded_->pts, decoder_->pkt_timebase, encoder_->time_base) -
          samples_waiting();
      position_ = !position_ || due > *position_ + kShortestGap ? due : *position_;
    }
    // It also fails when the sound's format changes, as a broadcast's may.
    const auto resample = [&] {
      return swr_convert_frame(resampler_.get(), nullptr, decoded_.get()) >= 0;
    };
    if (!(resampler_ && resample()) && prepare_resampler()) {
      resample();
    }
  }
}

bool AacCoder::prepare_resampler() {
  const auto wanted = av::own(av_frame_alloc());
  describe(*wanted);
  resampler_ = av::own(swr_alloc());
  if (swr_config_frame(resampler_.get(), wanted.get(), decoded_.get()) < 0 ||
      swr_init(resampler_.get()) < 0) {
    resampler_ = nullptr;
  }
  return resampler_ != nullptr;
}

bool AacCoder::receive(AVPacket& packet) {
  int status = avcodec_receive_packet(encoder_.get(), &packet);
  while (status == AVERROR(EAGAIN) && feed_encoder()) {
    status = avcodec_receive_packet(encoder_.get(), &packet);
  }
  return status >= 0;
}

bool AacCoder::feed_encoder() {
  if (!has_ended_ && samples_waiting() < encoder_->frame_size + kSamplesOfContext) {
    return false;
  }
  const auto frame = av::own(av_frame_alloc());
  describe(*frame);
  frame->nb_samples = encoder_->frame_size;
  av::require_memory(av_frame_get_buffer(frame.get(), 0));
  // No input at all would tell the resampler that the sound has ended.
  std::array<const std::uint8_t*, kMostChannels> no_samples{};
  frame->nb_samples = !resampler_ ? 0
                                  : swr_convert(resampler_.get(), frame->data, frame->nb_samples,
                                                has_ended_ ? nullptr : no_samples.data(), 0);
  if (frame->nb_samples <= 0) {
    return has_ended_ && avcodec_send_frame(encoder_.get(), nullptr) >= 0;
  }
  frame->pts = position_.value_or(0);
  position_ = frame->pts + frame->nb_samples;
  return avcodec_send_frame(encoder_.get(), frame.get()) >= 0;
}

void AacCoder::describe(AVFrame& frame) const {
  frame.format = encoder_->sample_fmt;
  frame.sample_rate = kSampleRate;
  av::require_memory(av_channel_layout_copy(&frame.ch_layout, &encoder_->ch_layout));
}

std::int64_t AacCoder::samples_waiting() const {
  return resampler_ ? swr_get_delay(resampler_.get(), kSampleRate) : 0;
}

}  // namespace zerohop
