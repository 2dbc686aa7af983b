#include "media/video_file.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/files.hpp"
#include "media/video_encoder.hpp"

extern "C" {
#include <libavutil/opt.h>
}

namespace zerohop {

struct VideoFile::Parts {
  std::filesystem::path path;
  Stream stream;
  std::unique_ptr<Queue> queue;
  VideoEncoder encoder;
  av::Owned<AVPacket> packet = av::own(av_packet_alloc());
  av::Owned<AVFormatContext> container;
  std::int64_t last_ticks = -1;

  Parts(std::filesystem::path file, const Stream& source, Size size, DeviceContext& device)
      : path(std::move(file)),
        stream(source),
        queue(device.make_queue(Priority::High)),
        encoder(*queue, source, size, {Codec::H264}, VideoEncoder::Use::File) {}

  void check(int status) const {
    if (status < 0) {
      throw write_error(path, AVUNERROR(status));
    }
  }

  void write_header() {
    AVFormatContext* made = nullptr;
    check(avformat_alloc_output_context2(&made, nullptr, "mp4", av::url_of(path).c_str()));
    container.reset(made);
    AVStream* const track = avformat_new_stream(made, nullptr);
    check(track != nullptr ? avcodec_parameters_from_context(track->codecpar, &encoder.codec())
                           : AVERROR(ENOMEM));
    track->time_base = encoder.codec().time_base;

    // Fragments keep the file playable if the process dies. From 7.1 FFmpeg can then turn them
    // into an ordinary file at the end, whose length and index every player reads at once.
    if (av_opt_set(made->priv_data, "movflags", "hybrid_fragmented+frag_keyframe", 0) < 0) {
      check(av_opt_set(made->priv_data, "movflags", "empty_moov+frag_keyframe", 0));
    }
    make_folders(path.parent_path());
    check(avio_open(&made->pb, made->url, AVIO_FLAG_WRITE));
    check(avformat_write_header(made, nullptr));
  }

  void write_packets() {
    while (encoder.receive(*packet)) {
      // Only the last frame keeps this; the others last until the next.
      packet->duration = std::llround(static_cast<double>(stream.ticks_per_second) / stream.fps);
      av_packet_rescale_ts(packet.get(), encoder.codec().time_base,
                           container->streams[0]->time_base);
      check(av_write_frame(container.get(), packet.get()));
    }
  }
};

VideoFile::VideoFile(const std::filesystem::path& path, const Stream& stream, Size size,
                     DeviceContext& device)
    : parts_(std::make_unique<Parts>(path, stream, size, device)) {
  parts_->write_header();
}

VideoFile::~VideoFile() = default;

std::string VideoFile::encoder() const {
  return parts_->encoder.name();
}

std::string VideoFile::detail() const {
  return parts_->encoder.detail();
}

void VideoFile::write(const ImageView& image, double time) {
  const std::int64_t ticks =
      std::llround(time * static_cast<double>(parts_->stream.ticks_per_second));
  parts_->last_ticks = std::max(ticks, parts_->last_ticks + 1);
  parts_->encoder.send(image, parts_->last_ticks);
  parts_->write_packets();
}

void VideoFile::finish() {
  parts_->encoder.send_end();
  parts_->write_packets();
  parts_->check(av_write_trailer(parts_->container.get()));
  parts_->check(avio_closep(&parts_->container->pb));
}

}  // namespace zerohop
