#include "media/decoder.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "core/implementations.hpp"

namespace zerohop {
namespace {

constexpr int kMostSoftwareThreads = 8;

// FFmpeg 6 copies each NVDEC surface unless told not to. We copy it ourselves, at once.
#ifdef AV_HWACCEL_FLAG_UNSAFE_OUTPUT
constexpr int kHardwareFlags = AV_HWACCEL_FLAG_UNSAFE_OUTPUT;
#else
constexpr int kHardwareFlags = 0;
#endif

bool can_use_nvdec(const AVCodec& codec) {
  for (int index = 0; const AVCodecHWConfig* config = avcodec_get_hw_config(&codec, index);
       ++index) {
    if (config->pix_fmt == AV_PIX_FMT_CUDA &&
        (config->methods & AV_CODEC_HW_CONFIG_METHOD_HW_DEVICE_CTX) != 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

// The default decoder may not be the one: for AV1 it is dav1d.
const AVCodec* find_nvdec_decoder(AVCodecID id) {
  void* cursor = nullptr;
  while (const AVCodec* codec = av_codec_iterate(&cursor)) {
    if (codec->id == id && av_codec_is_decoder(codec) != 0 && codec->wrapper_name == nullptr &&
        can_use_nvdec(*codec)) {
      return codec;
    }
  }
  return nullptr;
}

Decoder::Decoder(Demuxer& demuxer, Queue& queue, DecodeMode mode)
    : demuxer_(demuxer), mode_(mode), packet_(av::own(av_packet_alloc())) {
  const AVCodecParameters& track = *demuxer.track().codecpar;
  require_sane_size({track.width, track.height}, demuxer.source());
  const bool wants_gpu =
      mode != DecodeMode::Software && queue.device().device().kind == DeviceKind::Cuda;
  if (!wants_gpu || !open_hardware(queue)) {
    open_software();
  }
}

bool Decoder::open_hardware(Queue& queue) {
  const AVCodec* const codec = find_nvdec_decoder(demuxer_.track().codecpar->codec_id);
  if (codec == nullptr) {
    refusal_ = "FFmpeg has no NVDEC decoder for this codec";
    return false;
  }
  gpu_ = make_on<FfmpegGpu>(queue);
  if (gpu_->context() == nullptr) {
    refusal_ = "FFmpeg cannot use the GPU";
    return false;
  }
  open(*codec, gpu_->context());
  return true;
}

void Decoder::open_software() {
  if (mode_ == DecodeMode::Hardware) {
    throw no_hardware_decoder(demuxer_.source(), refusal_);
  }
  const AVCodecID id = demuxer_.track().codecpar->codec_id;
  const AVCodec* const codec = avcodec_find_decoder(id);
  if (codec == nullptr) {
    throw Error("codec.unsupported",
                fmt::format("FFmpeg has no decoder for the codec of '{}' ({})", demuxer_.source(),
                            avcodec_get_name(id)),
                "convert it to H.264");
  }
  open(*codec, nullptr);
}

void Decoder::open(const AVCodec& codec, AVBufferRef* gpu) {
  codec_ = av::own(avcodec_alloc_context3(&codec));
  int status = avcodec_parameters_to_context(codec_.get(), demuxer_.track().codecpar);
  codec_->pkt_timebase = demuxer_.track().time_base;
  // Half of the cores, because the network wants the rest and much more.
  codec_->thread_count = std::clamp(available_cores() / 2, 1, kMostSoftwareThreads);
  if (gpu != nullptr) {
    codec_->thread_count = 1;
    codec_->hw_device_ctx = av::own(av_buffer_ref(gpu)).release();
    codec_->hwaccel_flags |= kHardwareFlags;
    codec_->get_format = choose_format;
    codec_->opaque = this;
  }
  if (status >= 0) {
    status = avcodec_open2(codec_.get(), &codec, nullptr);
  }
  if (status < 0) {
    throw Error("codec.unsupported",
                fmt::format("the {} decoder refuses '{}' ({})", codec.name, demuxer_.source(),
                            av::describe(status)),
                "convert it to H.264");
  }
}

// FFmpeg asks at each new sequence, and again without CUDA when the card turns that down.
AVPixelFormat Decoder::choose_format(AVCodecContext* codec, const AVPixelFormat* offered) {
  for (const AVPixelFormat* format = offered; *format != AV_PIX_FMT_NONE; ++format) {
    if (*format == AV_PIX_FMT_CUDA) {
      return *format;
    }
  }
  Decoder& decoder = *static_cast<Decoder*>(codec->opaque);
  const char* const layout = av_get_pix_fmt_name(codec->sw_pix_fmt);
  decoder.refusal_ = fmt::format("NVDEC does not take {} {} at {}x{}", codec->codec->name,
                                 layout != nullptr ? layout : "video", codec->width, codec->height);
  // In mid-stream this decoder still holds earlier frames, so it carries on in software itself.
  if (decoder.has_decoded_ && decoder.mode_ == DecodeMode::Auto) {
    return codec->sw_pix_fmt;
  }
  decoder.must_give_up_hardware_ = true;
  return AV_PIX_FMT_NONE;
}

void Decoder::give_up_hardware() {
  must_give_up_hardware_ = false;
  open_software();
  damaged_packets_ = avcodec_send_packet(codec_.get(), packet_.get()) < 0 ? 1 : 0;
}

bool Decoder::read(AVFrame& frame) {
  while (true) {
    const int status = avcodec_receive_frame(codec_.get(), &frame);
    if (must_give_up_hardware_) {
      give_up_hardware();
    } else if (status >= 0) {
      has_decoded_ = true;
      return true;
    } else if (status == AVERROR_EOF || (draining_ && status == AVERROR(EAGAIN))) {
      return false;
    } else if (status == AVERROR(EAGAIN)) {
      feed();
    } else {
      ++damaged_packets_;
    }
  }
}

void Decoder::feed() {
  if (!demuxer_.read(*packet_)) {
    draining_ = true;
    avcodec_send_packet(codec_.get(), nullptr);
    return;
  }
  // An empty packet repeats a frame in some containers, but would end the stream here.
  if (packet_->size == 0) {
    return;
  }
  const bool incomplete = (packet_->flags & AV_PKT_FLAG_CORRUPT) != 0;
  if (avcodec_send_packet(codec_.get(), packet_.get()) < 0 || incomplete) {
    ++damaged_packets_;
  }
}

std::string Decoder::detail() const {
  const std::string name = avcodec_get_name(codec_->codec_id);
  return refusal_.empty() ? name : name + "; " + refusal_;
}

}  // namespace zerohop
