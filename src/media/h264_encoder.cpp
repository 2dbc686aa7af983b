#include "media/h264_encoder.hpp"

#include <algorithm>
#include <cmath>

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
constexpr double kSecondsPerKeyframe = 2;

/// Even, and within level 5.2, which is as far as OpenH264 and most players go.
Size encodable(Size size) {
  constexpr int kShortestSide = 16;
  constexpr double kLongestSide = 4096;
  constexpr double kLongestShortSide = 2304;
  const double scale = std::min({1.0, kLongestSide / std::max(size.width, size.height),
                                 kLongestShortSide / std::min(size.width, size.height)});
  const auto side = [&](int extent) {
    return std::max(round_up(static_cast<int>(extent * scale), 2), kShortestSide);
  };
  return {side(size.width), side(size.height)};
}

void check(int status) {
  if (status < 0) {
    throw Error("codec.encode", fmt::format("the H.264 encoder failed ({})", av::describe(status)),
                "write JPEG frames instead, with -o FOLDER/");
  }
}

}  // namespace

H264Encoder::H264Encoder(Queue& queue, const Stream& stream, Size size)
    : queue_(queue),
      stream_(stream),
      size_(encodable(size)),
      converter_(make_on<Converter>(queue)),
      frame_(av::own(av_frame_alloc())) {
  av::silence_log();
  if (queue.device().device().kind != DeviceKind::Cuda || !open_nvenc()) {
    open_software();
  }
}

bool H264Encoder::open_nvenc() {
  gpu_ = make_on<FfmpegGpu>(queue_);
  if (gpu_->context() != nullptr) {
    const auto pool = av::own(av_hwframe_ctx_alloc(gpu_->context()));
    auto& frames = *reinterpret_cast<AVHWFramesContext*>(pool->data);
    frames.format = AV_PIX_FMT_CUDA;
    frames.sw_format = AV_PIX_FMT_YUV420P;
    frames.width = size_.width;
    frames.height = size_.height;
    av::Options options;
    options.set("profile", "high");
    if (av_hwframe_ctx_init(pool.get()) >= 0 && open("h264_nvenc", pool.get(), options)) {
      return true;
    }
  }
  refusal_ = "NVENC is not available, so each frame is copied to the host";
  return false;
}

void H264Encoder::open_software() {
  av::Options open_h264;
  open_h264.set("coder", "cabac");
  av::Options x264;
  x264.set("preset", "veryfast");
  if (!open("libopenh264", nullptr, open_h264) && !open("libx264", nullptr, x264)) {
    throw Error("codec.encode",
                fmt::format("FFmpeg has no H.264 encoder for {}x{} at {:.4g} fps", size_.width,
                            size_.height, stream_.fps),
                "install an FFmpeg with OpenH264, or write JPEG frames with -o FOLDER/");
  }
  DeviceContext& device = queue_.device();
  const std::size_t bytes = yuv420_bytes(size_);
  converted_ = yuv420_image(device.allocate(bytes, Purpose::Device), size_, kVideoColor);
  staged_ = converted_.buffer().host_readable()
                ? converted_
                : relocated(converted_, device.allocate(bytes, Purpose::Staging));
}

bool H264Encoder::open(const char* name, AVBufferRef* gpu_frames, av::Options& options) {
  const AVCodec* const codec = avcodec_find_encoder_by_name(name);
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
  // The rate only guides the bit budget, and variable-rate files can claim a wild one.
  const double fps = std::clamp(stream_.fps, 1.0, 60.0);
  codec_->framerate = av_d2q(fps, 100000);
  codec_->bit_rate = std::llround(std::max(kBitsPerPixel * size_.width * size_.height * fps, 2e5));
  codec_->gop_size = static_cast<int>(kSecondsPerKeyframe * fps);
  codec_->max_b_frames = 0;
  // OpenH264 shares slices among threads by timing, which would make the bytes vary.
  codec_->thread_count = 1;
  codec_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  if (gpu_frames != nullptr) {
    codec_->pix_fmt = AV_PIX_FMT_CUDA;
    codec_->hw_frames_ctx = av::own(av_buffer_ref(gpu_frames)).release();
  }
  return avcodec_open2(codec_.get(), codec, options.get()) >= 0;
}

void H264Encoder::send(const ImageView& image, std::int64_t ticks) {
  staged_ ? convert_for_software(image) : convert_for_nvenc(image);
  queue_.synchronize();
  frame_->pts = ticks;
  check(avcodec_send_frame(codec_.get(), frame_.get()));
  av_frame_unref(frame_.get());
}

void H264Encoder::convert_for_nvenc(const ImageView& image) {
  check(av_hwframe_get_buffer(codec_->hw_frames_ctx, frame_.get(), 0));
  ImageView target{.size = size_, .color = kVideoColor};
  for (int plane = 0; plane < 3; ++plane) {
    const int shift = plane == 0 ? 0 : 1;
    target.channels[plane] = {frame_->data[plane], 1, frame_->linesize[plane], shift, shift};
  }
  convert(image, target);
}

void H264Encoder::convert_for_software(const ImageView& image) {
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

void H264Encoder::convert(const ImageView& image, const ImageView& target) {
  const ConvertJob job = ConvertJob::of(image, target);
  converter_->enqueue({&job, 1});
}

void H264Encoder::send_end() {
  check(avcodec_send_frame(codec_.get(), nullptr));
}

bool H264Encoder::receive(AVPacket& packet) {
  const int status = avcodec_receive_packet(codec_.get(), &packet);
  if (status == AVERROR(EAGAIN) || status == AVERROR_EOF) {
    return false;
  }
  check(status);
  return true;
}

}  // namespace zerohop
