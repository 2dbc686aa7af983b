#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "core/driver_turn.hpp"
#include "media/ffmpeg.hpp"
#include "media/ffmpeg_gpu.hpp"
#include "media/frame_reader.hpp"

namespace zerohop {

/// Null if FFmpeg cannot drive NVDEC for this codec.
const AVCodec* find_nvdec_decoder(AVCodecID id);
const AVCodec* find_software_decoder(AVCodecID id);

/// Turns packets into frames, on NVDEC or in software, and tells its host which.
class Decoder {
 public:
  struct Config {
    std::string source;
    AVCodecID codec = AV_CODEC_ID_NONE;
    /// What a container says of the packets. Null for those that describe themselves.
    const AVCodecParameters* track = nullptr;
    AVRational time_base{0, 1};
    DecodeMode mode = DecodeMode::Auto;
    /// Software uses several threads, each of which holds a frame back.
    bool may_lag = false;
  };

  static constexpr int kMostSoftwareThreads = 8;
  /// Half of the cores, because the network wants the rest and much more.
  static int software_cores();

  Decoder(ReaderHost& host, Config config);
  ~Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  /// After each of these, call `receive` until it returns false. `send` empties `packet`.
  void send(AVPacket& packet, std::int64_t number = 0);
  void send_end();
  bool receive(AVFrame& frame);
  /// Forgets all frames, to go on at a keyframe. NVDEC stays open unless the format then changes.
  void restart();

  bool is_software() const { return on_gpu_ == false; }
  /// As it was given to `send`.
  static std::int64_t packet_number_of(const AVFrame& frame);
  /// The frames that it holds back to put them in order. It may learn that from the stream.
  int reorder_depth() const { return codec_->has_b_frames; }

  /// Packets that do not decode are passed over and counted.
  std::int64_t damaged_packets() const { return damaged_packets_; }
  /// Those, and the frames in which software has papered over damage. NVDEC does not tell of that.
  std::int64_t flaws() const { return damaged_packets_ + flawed_frames_; }

 private:
  static AVPixelFormat choose_format(AVCodecContext* codec, const AVPixelFormat* offered);

  bool open_hardware();
  void open_software();
  void open(const AVCodec& codec, AVBufferRef* gpu);
  void give_up_hardware();
  bool submit();
  void announce(bool on_gpu);

  ReaderHost& host_;
  Config config_;
  std::unique_ptr<FfmpegGpu> gpu_;
  /// Held from when FFmpeg says that it will open a session, until its call returns.
  std::optional<DriverTurn> turn_;
  av::Owned<AVCodecContext> codec_;
  /// The latest, which software gets again if NVDEC turns it down.
  av::Owned<AVPacket> packet_;
  std::int64_t packet_number_ = 0;
  /// Why NVDEC is not used.
  std::string refusal_;
  bool must_give_up_hardware_ = false;
  /// Where the latest frame was decoded.
  std::optional<bool> on_gpu_;
  std::int64_t damaged_packets_ = 0;
  std::int64_t flawed_frames_ = 0;
};

}  // namespace zerohop
