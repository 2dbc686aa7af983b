#include "media/live/video_link.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/format.h>

#include "core/files.hpp"
#include "core/udp_socket.hpp"
#include "media/live/patience.hpp"

namespace zerohop {
namespace {

constexpr double kTimeoutSeconds = 5;

/// One of FFmpeg's muxers, with one track.
class MuxedLink : public VideoLink {
 public:
  MuxedLink(const char* format, const Address& address, const AVCodecParameters& codec)
      : shown_(address.shown()) {
    av::silence_log();
    AVFormatContext* made = nullptr;
    check(avformat_alloc_output_context2(&made, nullptr, format, address.secret_text().c_str()));
    context_.reset(made);
    AVStream* const track = avformat_new_stream(made, nullptr);
    av::require_memory(track != nullptr ? avcodec_parameters_copy(track->codecpar, &codec) : -1);
    track->codecpar->codec_tag = 0;
    track->time_base = {1, kTicksPerSecond};
  }

  void send(const CodedFrame& frame) override {
    first_ticks_ = packets_ == 0 ? frame.ticks : first_ticks_;
    av::require_memory(av_packet_ref(packet_.get(), frame.packet.get()));
    packet_->stream_index = 0;
    // RTP has no time of decoding, but FFmpeg wants one that rises.
    packet_->dts = packets_++;
    packet_->pts = std::max(frame.ticks - first_ticks_, packet_->dts);
    const int status = av_write_frame(context_.get(), packet_.get());
    av_packet_unref(packet_.get());
    check(status);
  }

 protected:
  AVFormatContext& context() const { return *context_; }

  void begin(av::Options& options) {
    check(avformat_write_header(context_.get(), options.get()));
    has_begun_ = true;
  }

  /// The muxer frees its own parts only here.
  void end() {
    if (std::exchange(has_begun_, false)) {
      av_write_trailer(context_.get());
    }
  }

  virtual std::string describe(int status) const { return av::describe(status); }

  void check(int status) const {
    if (status < 0) {
      const bool is_refusal = status == AVERROR_HTTP_UNAUTHORIZED;
      throw Error(is_refusal ? "io.denied" : "io.network",
                  fmt::format("cannot publish to '{}' ({})", shown_, describe(status)),
                  is_refusal ? "check the user and the password"
                             : "check the address, and that the server takes this codec");
    }
  }

 private:
  std::string shown_;
  av::Owned<AVFormatContext> context_;
  av::Owned<AVPacket> packet_ = av::own(av_packet_alloc());
  std::int64_t packets_ = 0;
  std::int64_t first_ticks_ = 0;
  bool has_begun_ = false;
};

class RtspLink final : public MuxedLink {
 public:
  RtspLink(const Address& address, const AVCodecParameters& codec, const CodedFrame& first,
           const std::stop_token& stop)
      : MuxedLink("rtsp", address, codec), patience_(kTimeoutSeconds, stop) {
    context().interrupt_callback = patience_.callback();
    // RTCP then tells a reader each frame's capture time.
    context().start_time_realtime =
        std::chrono::floor<std::chrono::microseconds>(first.arrival.captured.time_since_epoch())
            .count();
    av::Options options;
    options.parse("rtsp_transport=tcp,pkt_size=1400");
    begin(options);
  }

  ~RtspLink() override {
    patience_.set_seconds(0.5);
    patience_.renew();
    end();
  }

  void send(const CodedFrame& frame) override {
    patience_.renew();
    MuxedLink::send(frame);
  }

 private:
  std::string describe(int status) const override { return patience_.describe(status); }

  Patience patience_;
};

/// FFmpeg cuts the packets and we send them, because it would add a random number to each time.
class RtpLink final : public MuxedLink {
 public:
  RtpLink(const Address& address, const AVCodecParameters& codec, const std::filesystem::path& sdp)
      : MuxedLink("rtp", address, codec), socket_(address.host(), address.port().value_or(0)) {
    // The type of `data` differs among FFmpeg's versions.
    const auto on_write = [](void* self, auto* data, int size) {
      return static_cast<RtpLink*>(self)->send_datagram(data, size);
    };
    auto* const buffer = static_cast<std::uint8_t*>(av_malloc(kDatagramBytes));
    bytes_ = av::own(buffer == nullptr ? nullptr
                                       : avio_alloc_context(buffer, kDatagramBytes, 1, this,
                                                            nullptr, on_write, nullptr));
    bytes_->max_packet_size = kDatagramBytes;
    context().pb = bytes_.get();
    context().flags |= AVFMT_FLAG_CUSTOM_IO;
    av::Options options;
    options.set("rtpflags", "skip_rtcp");
    write_description(sdp);
    begin(options);
  }

  ~RtpLink() override { end(); }

  void send(const CodedFrame& frame) override {
    timestamp_ = static_cast<std::uint32_t>(frame.ticks);
    MuxedLink::send(frame);
  }

 private:
  static constexpr int kDatagramBytes = 1400;

  void write_description(const std::filesystem::path& path) const {
    std::array<char, 16384> text{};
    AVFormatContext* described = &context();
    check(av_sdp_create(&described, 1, text.data(), text.size()));
    write_file_atomically(path, text.data());
  }

  int send_datagram(const std::uint8_t* data, int size) const {
    constexpr int kTimestampAt = 4;
    std::array<char, kDatagramBytes> datagram{};
    std::memcpy(datagram.data(), data, size);
    for (int byte = 0; byte < 4; ++byte) {
      datagram[kTimestampAt + byte] = static_cast<char>(timestamp_ >> (24 - 8 * byte));
    }
    const int error = socket_.send({datagram.data(), static_cast<std::size_t>(size)});
    return error == 0 ? size : AVERROR(error);
  }

  UdpSocket socket_;
  av::Owned<AVIOContext> bytes_;
  std::uint32_t timestamp_ = 0;
};

}  // namespace

std::unique_ptr<VideoLink> open_rtsp_link(const Address& address, const AVCodecParameters& codec,
                                          const CodedFrame& first, const std::stop_token& stop) {
  return std::make_unique<RtspLink>(address, codec, first, stop);
}

std::unique_ptr<VideoLink> open_rtp_link(const Address& address, const AVCodecParameters& codec,
                                         const std::filesystem::path& sdp) {
  return std::make_unique<RtpLink>(address, codec, sdp);
}

}  // namespace zerohop
