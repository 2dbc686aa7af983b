#include "media/video_file.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "media/mp4_muxer.hpp"
#include "media/sound/sound_writer.hpp"
#include "media/video_encoder.hpp"

namespace zerohop {

struct VideoFile::Parts {
  Stream stream;
  std::unique_ptr<Queue> queue;
  VideoEncoder encoder;
  Mp4Muxer file;
  const AVStream& track;
  std::optional<SoundWriter> sound;
  av::Owned<AVPacket> packet = av::own(av_packet_alloc());
  std::int64_t last_ticks = -1;
  double last_time = 0;

  Parts(const std::filesystem::path& path, const Stream& source, Size size, DeviceContext& device)
      : stream(source),
        queue(device.make_queue(Priority::High)),
        encoder(*queue, source, size, {Codec::H264}, VideoEncoder::Use::File),
        file(path),
        track(file.add_track(encoder.codec())) {
    if (source.sound) {
      sound.emplace(source.sound, file);
    }
    file.begin();
  }

  void write_packets() {
    while (encoder.receive(*packet)) {
      // Only the last frame keeps this; the others last until the next.
      packet->duration = std::llround(static_cast<double>(stream.ticks_per_second) / stream.fps);
      av_packet_rescale_ts(packet.get(), encoder.codec().time_base, track.time_base);
      file.write(track, *packet);
    }
  }
};

VideoFile::VideoFile(const std::filesystem::path& path, const Stream& stream, Size size,
                     DeviceContext& device)
    : parts_(std::make_unique<Parts>(path, stream, size, device)) {}

VideoFile::~VideoFile() = default;

std::vector<Choice> VideoFile::choices() const {
  std::vector<Choice> choices{{"encoder", parts_->encoder.name(), parts_->encoder.detail()}};
  if (parts_->sound) {
    choices.emplace_back(parts_->sound->choice()).subject = "sound";
  }
  return choices;
}

void VideoFile::write(const ImageView& image, double time) {
  const std::int64_t ticks =
      std::llround(time * static_cast<double>(parts_->stream.ticks_per_second));
  parts_->last_ticks = std::max(ticks, parts_->last_ticks + 1);
  parts_->last_time = time;
  if (parts_->sound) {
    parts_->sound->write_until(time);
  }
  parts_->encoder.send(image, parts_->last_ticks);
  parts_->write_packets();
}

void VideoFile::finish() {
  parts_->encoder.send_end();
  parts_->write_packets();
  if (parts_->sound) {
    parts_->sound->finish(parts_->last_time, 1 / parts_->stream.fps);
  }
  parts_->file.finish();
}

}  // namespace zerohop
