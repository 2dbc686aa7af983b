#include "media/video_encoder.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/image_layout.hpp"
#include "core/implementations.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

// What browsers assume when they ignore the tags.
constexpr Color kVideoColor{ColorModel::Bt709, false};
// Enough to keep small label text legible.
constexpr double kBitsPerPixel = 0.2;
// Labels do not shrink with the frame, so a smaller one needs the bits of this many pixels.
constexpr int kLeastPixels = 960 * 540;
constexpr double kSecondsPerKeyframe = 2;

/// Even, and within H.264's level 5.2, which is as far as OpenH264 and most players go, or within
/// HEVC's level 6.
Size encodable(Size size, Codec codec) {
  constexpr int kShortestSide = 16;
  const Size largest = codec == Codec::Hevc ? Size{8192, 4320} : Size{4096, 2304};
  const double scale = std::min({1.0, 1.0 * largest.width / std::max(size.width, size.height),
                                 1.0 * largest.height / std::min(size.width, size.height)});
  const auto side = [&](int extent) {
    return std::max(round_up(static_cast<int>(extent * scale), 2), kShortestSide);
  };
  return {side(size.width), side(size.height)};
}

/// Qualities 1 to 100 span the quantisers that every encoder takes: OpenH264 has none under 12.
int quantiser_for(int quality) {
  constexpr double kCoarsest = 51;
  constexpr double kFinest = 12;
  return static_cast<int>(std::lround(std::lerp(kCoarsest, kFinest, (quality - 1) / 99.0)));
}

}  // namespace

/// One of FFmpeg's encoders. Options are `key=value`, with commas between them.
struct VideoEncoder::Implementation {
  const char* name;
  const char* options;
  /// Added to keep it from holding frames back.
  const char* prompt_options;
};

VideoEncoder::VideoEncoder(Queue& queue, Stream stream, Size size, const Encoding& encoding,
                           Use use)
    : queue_(queue),
      stream_(std::move(stream)),
      encoding_(encoding),
      use_(use),
      size_(encodable(size, encoding.codec)),
      converter_(make_on<Converter>(queue)),
      frame_(av::own(av_frame_alloc())) {
  av::silence_log();
  if (queue.device().device().kind != DeviceKind::Cuda || !open_nvenc()) {
    open_software();
  }
}

bool VideoEncoder::open_nvenc() {
  constexpr Implementation kH264{"h264_nvenc", "profile=high", "delay=0,zerolatency=1"};
  constexpr Implementation kHevc{"hevc_nvenc", "profile=main", "delay=0,zerolatency=1"};
  gpu_ = make_on<FfmpegGpu>(queue_);
  if (gpu_->context() != nullptr) {
    const auto pool = av::own(av_hwframe_ctx_alloc(gpu_->context()));
    auto& frames = *reinterpret_cast<AVHWFramesContext*>(pool->data);
    frames.format = AV_PIX_FMT_CUDA;
    frames.sw_format = AV_PIX_FMT_YUV420P;
    frames.width = size_.width;
    frames.height = size_.height;
    const Implementation& nvenc = encoding_.codec == Codec::Hevc ? kHevc : kH264;
    if (av_hwframe_ctx_init(pool.get()) >= 0 && open(nvenc, pool.get())) {
      return true;
    }
  }
  refusal_ = "NVENC is not available, so each frame is copied to the host";
  return false;
}

void VideoEncoder::open_software() {
  constexpr Implementation kOpenH264{"libopenh264", "coder=cabac", ""};
  constexpr Implementation kX264{"libx264", "preset=veryfast", "tune=zerolatency"};
  // It has a log and threads of its own.
  constexpr Implementation kX265{"libx265", "preset=veryfast,x265-params=log-level=none:pools=none",
                                 "tune=zerolatency"};
  const bool is_hevc = encoding_.codec == Codec::Hevc;
  if (is_hevc ? !open(kX265, nullptr) : !open(kOpenH264, nullptr) && !open(kX264, nullptr)) {
    throw Error("codec.encode",
                fmt::format("FFmpeg has no {} encoder for {}x{} at {:.4g} fps",
                            is_hevc ? "HEVC" : "H.264", size_.width, size_.height, stream_.fps),
                fmt::format("install an FFmpeg with {}, run on a GPU that has NVENC, or {}",
                            is_hevc ? "x265" : "OpenH264", alternative()));
  }
  DeviceContext& device = queue_.device();
  const std::size_t bytes = yuv420_bytes(size_);
  converted_ = yuv420_image(device.allocate(bytes, Purpose::Device), size_, kVideoColor);
  staged_ = converted_.buffer().host_readable()
                ? converted_
                : relocated(converted_, device.allocate(bytes, Purpose::Staging));
}

bool VideoEncoder::open(const Implementation& implementation, AVBufferRef* gpu_frames) {
  const AVCodec* const codec = avcodec_find_encoder_by_name(implementation.name);
  if (codec == nullptr) {
    return false;
  }
  codec_ = av::own(avcodec_alloc_context3(codec));
  codec_->width = size_.width;
  codec_->height = size_.height;
  codec_->pix_fmt = AV_PIX_FMT_YUV420P;
  codec_->color_range = AVCOL_RANGE_MPEG;
  codec_->colorspace = AVCOL_SPC_BT709;
  codec_->color_primaries = AVCOL_PRI_BT709;
  codec_->color_trc = AVCOL_TRC_BT709;
  codec_->time_base = {1, static_cast<int>(stream_.ticks_per_second)};
  codec_->sample_aspect_ratio = av_d2q(stream_.pixel_aspect, UINT16_MAX);
  codec_->max_b_frames = 0;
  // OpenH264 shares slices among threads by timing, which would make the bytes vary.
  codec_->thread_count = 1;

  av::Options options;
  options.parse(implementation.options);
  set_rate(options);
  if (use_ == Use::File) {
    codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  } else {
    options.parse(implementation.prompt_options);
  }
  if (gpu_frames != nullptr) {
    codec_->pix_fmt = AV_PIX_FMT_CUDA;
    codec_->hw_frames_ctx = av::own(av_buffer_ref(gpu_frames)).release();
  }
  return avcodec_open2(codec_.get(), codec, options.get()) >= 0;
}

void VideoEncoder::set_rate(av::Options& options) {
  // The rate only guides the bit budget, and variable-rate files can claim a wild one.
  const double fps = std::clamp(stream_.fps, 1.0, 60.0);
  codec_->framerate = av_d2q(fps, 100000);
  codec_->gop_size = encoding_.gop.value_or(static_cast<int>(kSecondsPerKeyframe * fps));

  if (encoding_.quality) {
    const int quantiser = quantiser_for(*encoding_.quality);
    codec_->bit_rate = 0;
    options.set("qp", std::to_string(quantiser).c_str());
    // OpenH264 lacks that option.
    codec_->qmin = codec_->qmax = quantiser;
  } else if (encoding_.bit_rate) {
    const double bits_per_frame = static_cast<double>(*encoding_.bit_rate) / stream_.fps;
    codec_->bit_rate = std::llround(std::min<double>(bits_per_frame * fps, INT_MAX));
  } else {
    const int pixels = std::max(size_.width * size_.height, kLeastPixels);
    codec_->bit_rate = std::llround(std::max(kBitsPerPixel * pixels * fps, 2e5));
  }
}

std::string VideoEncoder::detail() const {
  return fmt::format("{}x{}{}{}", size_.width, size_.height, refusal_.empty() ? "" : "; ",
                     refusal_);
}

void VideoEncoder::check(int status) const {
  if (status < 0) {
    throw Error("codec.encode",
                fmt::format("the encoder {} failed ({})", name(), av::describe(status)),
                alternative());
  }
}

const char* VideoEncoder::alternative() const {
  return use_ == Use::File ? "write JPEG frames instead, with -o FOLDER/" : "use another codec";
}

void VideoEncoder::send(const ImageView& image, std::int64_t ticks) {
  staged_ ? convert_for_software(image) : convert_for_nvenc(image);
  queue_.synchronize();
  frame_->pts = ticks;
  check(avcodec_send_frame(codec_.get(), frame_.get()));
  av_frame_unref(frame_.get());
}

void VideoEncoder::convert_for_nvenc(const ImageView& image) {
  check(av_hwframe_get_buffer(codec_->hw_frames_ctx, frame_.get(), 0));
  ImageView target{.size = size_, .color = kVideoColor};
  for (int plane = 0; plane < 3; ++plane) {
    const int shift = plane == 0 ? 0 : 1;
    target.channels[plane] = {frame_->data[plane], 1, frame_->linesize[plane], shift, shift};
  }
  convert(image, target);
}

void VideoEncoder::convert_for_software(const ImageView& image) {
  convert(image, converted_.view());
  if (!converted_.buffer().host_readable()) {
    queue_.copy(converted_.buffer(), staged_.buffer());
  }
  frame_->format = AV_PIX_FMT_YUV420P;
  frame_->width = size_.width;
  frame_->height = size_.height;
  for (int plane = 0; plane < 3; ++plane) {
    frame_->data[plane] = staged_.view().channels[plane].data;
    frame_->linesize[plane] = static_cast<int>(staged_.view().channels[plane].y_stride);
  }
}

void VideoEncoder::convert(const ImageView& image, const ImageView& target) {
  const ConvertJob job = ConvertJob::of(image, target);
  converter_->enqueue({&job, 1});
}

void VideoEncoder::send_end() {
  check(avcodec_send_frame(codec_.get(), nullptr));
}

bool VideoEncoder::receive(AVPacket& packet) {
  const int status = avcodec_receive_packet(codec_.get(), &packet);
  if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) {
    return false;
  }
  check(status);
  return true;
}

}  // namespace zerohop
