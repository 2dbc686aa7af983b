#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "media/demuxer.hpp"
#include "media/ffmpeg_gpu.hpp"
#include "media/frame_reader.hpp"

namespace zerohop {

/// Null if FFmpeg cannot drive NVDEC for this codec.
const AVCodec* find_nvdec_decoder(AVCodecID id);

/// Turns a demuxer's packets into frames, on NVDEC or in software.
class Decoder {
 public:
  Decoder(Demuxer& demuxer, Queue& queue, DecodeMode mode);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  /// False at the end. Packets that do not decode are passed over and counted.
  bool read(AVFrame& frame);

  std::int64_t damaged_packets() const { return damaged_packets_; }
  /// The codec's name, and why NVDEC was passed over if it was.
  std::string detail() const;

 private:
  static AVPixelFormat choose_format(AVCodecContext* codec, const AVPixelFormat* offered);

  bool open_hardware(Queue& queue);
  void open_software();
  void open(const AVCodec& codec, AVBufferRef* gpu);
  void give_up_hardware();
  void feed();

  Demuxer& demuxer_;
  DecodeMode mode_;
  std::unique_ptr<FfmpegGpu> gpu_;
  av::Owned<AVCodecContext> codec_;
  av::Owned<AVPacket> packet_;
  /// Why NVDEC is not used.
  std::string refusal_;
  bool must_give_up_hardware_ = false;
  bool has_decoded_ = false;
  bool draining_ = false;
  std::int64_t damaged_packets_ = 0;
};

}  // namespace zerohop
