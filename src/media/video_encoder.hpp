#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/device_context.hpp"
#include "kernels/convert/converter.hpp"
#include "media/encoding.hpp"
#include "media/ffmpeg.hpp"
#include "media/ffmpeg_gpu.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// Encodes images as H.264 or HEVC, on NVENC where the card has it, else in software.
class VideoEncoder {
 public:
  enum class Use {
    /// The parameter sets are given apart, for a container, and packets may come late.
    File,
    /// Each keyframe holds the parameter sets, and each frame's packet comes at once.
    Packets,
  };

  /// The video keeps `size`, made even and brought within the codec's limits.
  VideoEncoder(Queue& queue, Stream stream, Size size, const Encoding& encoding, Use use);

  const AVCodecContext& codec() const { return *codec_; }
  std::string name() const { return codec_->codec->name; }
  /// The size, and why NVENC was passed over if it was.
  std::string detail() const;

  /// After each of these, call `receive` until it returns false.
  void send(const ImageView& image, std::int64_t ticks);
  void send_end();
  bool receive(AVPacket& packet);

 private:
  struct Implementation;

  bool open_nvenc();
  void open_software();
  bool open(const Implementation& implementation, AVBufferRef* gpu_frames);
  void set_rate(av::Options& options);
  void check(int status) const;
  const char* alternative() const;
  void convert_for_nvenc(const ImageView& image);
  void convert_for_software(const ImageView& image);
  void convert(const ImageView& image, const ImageView& target);

  Queue& queue_;
  Stream stream_;
  Encoding encoding_;
  Use use_;
  Size size_;
  std::unique_ptr<Converter> converter_;
  std::unique_ptr<FfmpegGpu> gpu_;
  av::Owned<AVCodecContext> codec_;
  av::Owned<AVFrame> frame_;
  /// For software: the converted image on the device, and where the host reads it.
  Image converted_;
  Image staged_;
  /// Why NVENC is not used on a GPU.
  std::string refusal_;
};

}  // namespace zerohop
