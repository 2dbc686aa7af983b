#include "media/packet_encoder.hpp"

#include <cmath>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "media/jpeg_compressor.hpp"
#include "media/video_encoder.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

class JpegPacketEncoder final : public PacketEncoder {
 public:
  JpegPacketEncoder(DeviceContext& device, int quality)
      : compressor_(device, quality), quality_(quality) {}

  std::string name() const override { return compressor_.name(); }
  std::string detail() const override { return fmt::format("quality {}", quality_); }

  void prepare(const ImageView& image) override {
    compressor_.reserve(image, /*layout_may_change=*/true);
  }
  Encoded encode(const ImageView& image) override { return {compressor_.compress(image)}; }

 private:
  JpegCompressor compressor_;
  int quality_;
};

class VideoPacketEncoder final : public PacketEncoder {
 public:
  VideoPacketEncoder(DeviceContext& device, Stream stream, const Encoding& encoding)
      : queue_(device.make_queue(Priority::High)),
        stream_(std::move(stream)),
        encoding_(encoding) {}

  std::string name() const override { return encoder_->name(); }
  std::string detail() const override { return encoder_->detail(); }

  void prepare(const ImageView& image) override {
    // The old one goes first, because a card allows only so many NVENC sessions.
    encoder_ = nullptr;
    encoder_ = std::make_unique<VideoEncoder>(*queue_, stream_, image.size, encoding_,
                                              VideoEncoder::Use::Packets);
  }

  Encoded encode(const ImageView& image) override {
    // Annex B holds no times, so the encoder needs only some that rise.
    ticks_ += 1 + std::llround(static_cast<double>(stream_.ticks_per_second) / stream_.fps);
    encoder_->send(image, ticks_);
    if (!encoder_->receive(*packet_)) {
      throw Error("codec.encode", fmt::format("{} gave no packet for a frame", name()),
                  "use another FFmpeg, or Codec::Mjpeg");
    }
    return {{reinterpret_cast<const char*>(packet_->data), static_cast<std::size_t>(packet_->size)},
            (packet_->flags & AV_PKT_FLAG_KEY) != 0};
  }

 private:
  std::unique_ptr<Queue> queue_;
  Stream stream_;
  Encoding encoding_;
  std::unique_ptr<VideoEncoder> encoder_;
  av::Owned<AVPacket> packet_ = av::own(av_packet_alloc());
  std::int64_t ticks_ = 0;
};

}  // namespace

std::unique_ptr<PacketEncoder> make_packet_encoder(DeviceContext& device, const Stream& stream,
                                                   const Encoding& encoding) {
  if (encoding.codec == Codec::Mjpeg) {
    const int quality = encoding.quality.value_or(JpegEncoder::Config().quality);
    return std::make_unique<JpegPacketEncoder>(device, quality);
  }
  return std::make_unique<VideoPacketEncoder>(device, stream, encoding);
}

void require_encoder(Queue& queue, Codec codec) {
  // Only starting one tells: FFmpeg lists NVENC whether or not the card has it.
  constexpr Size kTrialSize{320, 240};
  if (codec != Codec::Mjpeg) {
    const VideoEncoder trial(queue, Stream(), kTrialSize, {codec}, VideoEncoder::Use::Packets);
  }
}

}  // namespace zerohop
