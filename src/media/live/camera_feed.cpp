#include <algorithm>
#include <span>
#include <string_view>
#include <thread>

#include <fmt/format.h>

#include "core/address.hpp"
#include "core/pool.hpp"
#include "core/shared_library.hpp"
#include "media/container/tracks.hpp"
#include "media/live/feed.hpp"
#include "media/live/patience.hpp"

namespace zerohop {
namespace {

/// No file is among them, whatever a playlist or a redirection asks for.
constexpr const char* kProtocols = "rtp,udp,tcp,tls,http,https,httpproxy,crypto";
/// A live playlist is silent for as long as its segments are.
constexpr double kSecondsForSegment = 30;

// It is loaded on first use, because it brings sound and display libraries with it.
const AVInputFormat& v4l2_format() {
  static const AVInputFormat* const format = [] {
    const SharedLibrary devices(fmt::format("libavdevice.so.{}", LIBAVFORMAT_VERSION_MAJOR));
    if (devices.is_loaded()) {
      devices.function<void (*)()>("avdevice_register_all")();
    }
    return av_find_input_format("v4l2");
  }();
  if (format == nullptr) {
    throw Error("resource.library", "this FFmpeg cannot read V4L2 cameras",
                "install one with libavdevice, such as conda-forge's");
  }
  return *format;
}

class CameraFeed final : public Feed {
 public:
  CameraFeed(const std::string& source, const LiveOptions& options, const std::stop_token& stop)
      : shown_(without_passwords(source)), stop_(stop), patience_(options.timeout_seconds, stop) {
    av::silence_log();
    if (const std::optional<std::string> device = camera_device(source)) {
      av::Options none;
      open(*device, &v4l2_format(), none, AVFMT_FLAG_NONBLOCK);
    } else {
      open_address(Address::parse(source), options);
    }
    learn_facts();
  }

  const Facts& facts() const override { return facts_; }

  bool read(AVPacket& packet) override {
    patience_.renew();
    for (;; av_packet_unref(&packet)) {
      const int status = av_read_frame(context_.get(), &packet);
      // When its wait is ended, FFmpeg gives what its parser holds as if all were well. Sound alone
      // is silence too.
      check(patience_.is_over() ? AVERROR_EXIT : 0);
      if (status >= 0 && packet.stream_index == video_->index) {
        return true;
      }
      if (status == AVERROR_EOF) {
        check(context_->pb != nullptr ? context_->pb->error : 0);
        return false;
      }
      if (status == AVERROR(EAGAIN)) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      } else {
        check(status);
      }
    }
  }

 private:
  void open_address(const Address& address, const LiveOptions& live) {
    av::Options options;
    options.set("protocol_whitelist", kProtocols);
    options.set("tls_verify", live.trusts_any_certificate ? "0" : "1");
    options.set("user_agent", "zerohop");
    if (address.scheme.starts_with("rtsp")) {
      options.set("rtsp_transport", live.transport == RtspTransport::Udp ? "udp" : "tcp");
      options.set("allowed_media_types", "video");
      // A keyframe is hundreds of datagrams at once.
      options.set("buffer_size", "4194304");
    } else {
      // A server may hang up on a recording that is read slowly.
      options.parse("reconnect=1,reconnect_delay_max=2,live_start_index=-1,pattern_type=none");
    }
    open(address.secret_text(), nullptr, options, 0);
  }

  void open(const std::string& url, const AVInputFormat* format, av::Options& options, int flags) {
    AVFormatContext* opened = avformat_alloc_context();
    av::require_memory(opened != nullptr ? 0 : -1);
    opened->interrupt_callback = patience_.callback();
    opened->flags |= flags;
    opened->max_analyze_duration = AV_TIME_BASE;
    const int status = avformat_open_input(&opened, url.c_str(), format, options.get());
    context_.reset(opened);
    check(status);
  }

  void learn_facts() {
    const std::string_view format = context_->iformat->name;
    const bool is_playlist = format == "hls" || format == "dash";
    const bool is_jpegs = format == "mpjpeg";
    if (is_playlist) {
      patience_.set_seconds(std::max(patience_.seconds(), kSecondsForSegment));
    }
    // RTSP, V4L2 and JPEGs name their codecs, and looking further would wait for a keyframe.
    const bool is_probed = context_->pb != nullptr && !is_jpegs;
    if (is_probed) {
      patience_.renew();
      check(look_into_tracks(*context_));
    }
    video_ = &main_video_of(*context_, shown_);
    for (AVStream* const track : std::span(context_->streams, context_->nb_streams)) {
      track->discard = track == video_ ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    }

    const bool has_end =
        is_probed && (context_->duration > 0 || (!is_playlist && avio_size(context_->pb) > 0));
    facts_ = {.kind = has_end ? Kind::Recording : (is_playlist ? Kind::Bursts : Kind::Camera),
              .track = std::make_shared<CodedTrack>(*video_->codecpar, Framing::of(*video_)),
              .stream = describe_track(*context_, *video_, shown_)};
    if (!is_jpegs && (context_->iformat->flags & AVFMT_NOTIMESTAMPS) == 0) {
      facts_.time_base = video_->time_base;
    }
  }

  void check(int status) const {
    if (status >= 0) {
      return;
    }
    if (stop_.stop_requested()) {
      throw Cancelled();
    }
    const std::string cause =
        fmt::format("cannot read '{}' ({})", shown_, patience_.describe(status));
    if (status == AVERROR_HTTP_UNAUTHORIZED || status == AVERROR_HTTP_FORBIDDEN) {
      throw Error("io.denied", cause, "check the user and the password");
    }
    throw Error("io.network", cause, "check the address, and that the source is on");
  }

  std::string shown_;
  std::stop_token stop_;
  Patience patience_;
  av::Owned<AVFormatContext> context_;
  AVStream* video_ = nullptr;
  Facts facts_;
};

}  // namespace

std::unique_ptr<Feed> open_camera_feed(const std::string& source, const LiveOptions& options,
                                       const std::stop_token& stop) {
  return std::make_unique<CameraFeed>(source, options, stop);
}

}  // namespace zerohop
