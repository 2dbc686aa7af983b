#include "media/decoder.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "core/implementations.hpp"
#include "media/cutting/nal_syntax.hpp"
#include "media/cutting/nal_units.hpp"

namespace zerohop {
namespace {

// FFmpeg 6 copies each NVDEC surface unless told not to. We copy it ourselves, at once.
#ifdef AV_HWACCEL_FLAG_UNSAFE_OUTPUT
constexpr int kHardwareFlags = AV_HWACCEL_FLAG_UNSAFE_OUTPUT;
#else
constexpr int kHardwareFlags = 0;
#endif

constexpr int kUsualReorderDepth = 2;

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

/// FFmpeg presents such H.264 as 4:2:0, so it asks NVDEC for chroma that is not there.
bool is_monochrome_h264(const AVCodecParameters* track) {
  return track != nullptr && track->codec_id == AV_CODEC_ID_H264 &&
         std::ranges::any_of(
             NalHeader::of_h264(Bytes(track->extradata, track->extradata_size)).units,
             says_monochrome_in_h264);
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

const AVCodec* find_software_decoder(AVCodecID id) {
  const AVCodec* const codec = avcodec_find_decoder(id);
  // FFmpeg's own AV1 decoder only drives hardware, though it does not say so.
  const bool is_software = codec != nullptr && (codec->capabilities & AV_CODEC_CAP_HARDWARE) == 0 &&
                           std::string_view(codec->name) != "av1";
  return is_software ? codec : nullptr;
}

int Decoder::software_cores() {
  return std::max(available_cores() / 2, 1);
}

Decoder::Decoder(ReaderHost& host, Config config)
    : host_(host), config_(std::move(config)), packet_(av::own(av_packet_alloc())) {
  av::silence_log();
  if (const AVCodecParameters* const track = config_.track) {
    require_sane_size({track->width, track->height}, config_.source);
  }
  const bool wants_gpu = config_.mode != DecodeMode::Software &&
                         host.queue().device().device().kind == DeviceKind::Cuda;
  if (!wants_gpu || !open_hardware()) {
    open_software();
  }
}

Decoder::~Decoder() {
  if (gpu_ && !turn_) {
    turn_.emplace(DriverTurn::For::Decoder);
  }
  codec_.reset();
}

bool Decoder::open_hardware() {
  const AVCodec* const codec = find_nvdec_decoder(config_.codec);
  if (codec == nullptr) {
    refusal_ = "FFmpeg has no NVDEC decoder for this codec";
    return false;
  }
  if (is_monochrome_h264(config_.track)) {
    refusal_ = "NVDEC does not take monochrome h264";
    return false;
  }
  gpu_ = make_on<FfmpegGpu>(host_.queue());
  if (gpu_->context() == nullptr) {
    refusal_ = "FFmpeg cannot use the GPU";
    return false;
  }
  open(*codec, gpu_->context());
  return true;
}

void Decoder::open_software() {
  if (config_.mode == DecodeMode::Hardware) {
    throw no_hardware_decoder(config_.source, refusal_);
  }
  const AVCodec* const codec = find_software_decoder(config_.codec);
  if (codec == nullptr) {
    throw Error("codec.unsupported",
                fmt::format("FFmpeg has no decoder for the codec of '{}' ({})", config_.source,
                            avcodec_get_name(config_.codec)),
                "convert it to H.264, or install a full FFmpeg, such as conda-forge's");
  }
  open(*codec, nullptr);
}

void Decoder::open(const AVCodec& codec, AVBufferRef* gpu) {
  av::Owned<AVCodecContext> context = av::own(avcodec_alloc_context3(&codec));
  int status = 0;
  if (config_.track != nullptr) {
    status = avcodec_parameters_to_context(context.get(), config_.track);
    context->pkt_timebase = config_.time_base;
  }
  // Else it crops less on the left than the stream says, to keep rows aligned.
  context->flags |= AV_CODEC_FLAG_UNALIGNED;
#ifdef AV_CODEC_FLAG_COPY_OPAQUE
  context->flags |= AV_CODEC_FLAG_COPY_OPAQUE;
#endif
  context->thread_count = config_.may_lag ? std::min(software_cores(), kMostSoftwareThreads) : 1;
  if (gpu != nullptr) {
    context->thread_count = 1;
    context->hw_device_ctx = av::own(av_buffer_ref(gpu)).release();
    context->hwaccel_flags |= kHardwareFlags;
    // FFmpeg counts its surfaces by the bitstream's reorder depth, but holds frames back by the
    // container's, which a second edit in an MP4 raises to 16.
    context->extra_hw_frames = std::max(context->has_b_frames - kUsualReorderDepth, 0);
    context->get_format = choose_format;
    context->opaque = this;
  }
  if (status >= 0) {
    status = avcodec_open2(context.get(), &codec, nullptr);
    turn_.reset();
  }
  if (status < 0) {
    throw Error("codec.unsupported",
                fmt::format("the {} decoder refuses '{}' ({})", codec.name, config_.source,
                            av::describe(status)),
                "convert it to H.264");
  }
  codec_ = std::move(context);
}

// FFmpeg asks at each new sequence, and again without CUDA when the card turns that down.
AVPixelFormat Decoder::choose_format(AVCodecContext* codec, const AVPixelFormat* offered) {
  Decoder& decoder = *static_cast<Decoder*>(codec->opaque);
  for (const AVPixelFormat* format = offered; *format != AV_PIX_FMT_NONE; ++format) {
    if (*format == AV_PIX_FMT_CUDA) {
      // FFmpeg opens the session once this returns.
      if (!decoder.turn_) {
        decoder.turn_.emplace(DriverTurn::For::Decoder);
      }
      return *format;
    }
  }
  const char* const layout = av_get_pix_fmt_name(codec->sw_pix_fmt);
  decoder.refusal_ = fmt::format("NVDEC does not take {} {} at {}x{}", codec->codec->name,
                                 layout != nullptr ? layout : "video", codec->width, codec->height);
  // In mid-stream this decoder still holds earlier frames, so it carries on in software itself.
  if (decoder.on_gpu_.has_value() && decoder.config_.mode == DecodeMode::Auto) {
    return codec->sw_pix_fmt;
  }
  decoder.must_give_up_hardware_ = true;
  return AV_PIX_FMT_NONE;
}

void Decoder::give_up_hardware() {
  must_give_up_hardware_ = false;
  open_software();
  damaged_packets_ = submit() ? 0 : 1;
}

// FFmpeg 6 replaced one way to carry a number from a packet to its frame with another.
bool Decoder::submit() {
#ifdef AV_CODEC_FLAG_COPY_OPAQUE
  packet_->opaque = std::bit_cast<void*>(packet_number_);
#else
  codec_->reordered_opaque = packet_number_;
#endif
  const int status = avcodec_send_packet(codec_.get(), packet_.get());
  turn_.reset();
  return status >= 0;
}

std::int64_t Decoder::packet_number_of(const AVFrame& frame) {
#ifdef AV_CODEC_FLAG_COPY_OPAQUE
  return std::bit_cast<std::int64_t>(frame.opaque);
#else
  return frame.reordered_opaque;
#endif
}

void Decoder::send(AVPacket& packet, std::int64_t number) {
  packet_number_ = number;
  av_packet_unref(packet_.get());
  av_packet_move_ref(packet_.get(), &packet);
  // An empty packet repeats a frame in some containers, but would end the stream here.
  if (packet_->size == 0) {
    return;
  }
  if (!submit()) {
    ++damaged_packets_;
  }
}

void Decoder::send_end() {
  av_packet_unref(packet_.get());
  avcodec_send_packet(codec_.get(), nullptr);
  turn_.reset();
}

void Decoder::restart() {
  avcodec_flush_buffers(codec_.get());
}

bool Decoder::receive(AVFrame& frame) {
  while (true) {
    const int status = avcodec_receive_frame(codec_.get(), &frame);
    turn_.reset();
    if (must_give_up_hardware_) {
      give_up_hardware();
    } else if (status >= 0) {
      const bool is_flawed =
          frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
      flawed_frames_ += is_flawed ? 1 : 0;
      announce(frame.format == AV_PIX_FMT_CUDA);
      return true;
    } else if (status == AVERROR_EOF || status == AVERROR(EAGAIN)) {
      return false;
    } else {
      ++damaged_packets_;
    }
  }
}

void Decoder::announce(bool on_gpu) {
  if (std::exchange(on_gpu_, on_gpu) != on_gpu) {
    const std::string name = avcodec_get_name(codec_->codec_id);
    host_.chose_decoder(on_gpu ? "nvdec" : "software",
                        refusal_.empty() ? name : name + "; " + refusal_);
  }
}

}  // namespace zerohop
