#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/device_context.hpp"
#include "kernels/convert/converter.hpp"
#include "media/ffmpeg.hpp"
#include "media/ffmpeg_gpu.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// Encodes images on NVENC where the card has it, else in software.
class H264Encoder {
 public:
  H264Encoder(Queue& queue, const Stream& stream, Size size);

  const AVCodecContext& codec() const { return *codec_; }
  /// Why NVENC is not used on a GPU; else empty.
  const std::string& refusal() const { return refusal_; }

  /// After each of these, call `receive` until it returns false.
  void send(const ImageView& image, std::int64_t ticks);
  void send_end();
  bool receive(AVPacket& packet);

 private:
  bool open_nvenc();
  void open_software();
  bool open(const char* name, AVBufferRef* gpu_frames, av::Options& options);
  void convert_for_nvenc(const ImageView& image);
  void convert_for_software(const ImageView& image);
  void convert(const ImageView& image, const ImageView& target);

  Queue& queue_;
  Stream stream_;
  Size size_;
  std::unique_ptr<Converter> converter_;
  std::unique_ptr<FfmpegGpu> gpu_;
  av::Owned<AVCodecContext> codec_;
  av::Owned<AVFrame> frame_;
  /// For software: the converted image on the device, and where the host reads it.
  Image converted_;
  Image staged_;
  std::string refusal_;
};

}  // namespace zerohop
