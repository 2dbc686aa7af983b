#include "media/live/packet_adopter.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>

#include "media/live/coded_track.hpp"

namespace zerohop {
namespace {

/// The units before a keyframe's first slice or SEI. SDP announces them.
std::string_view parameter_sets_of(std::string_view frame, Codec codec) {
  constexpr std::string_view kStart("\0\0\1", 3);
  const auto is_header = [&](unsigned char first) {
    const int kind = codec == Codec::H264 ? first & 0x1F : (first >> 1) & 0x3F;
    return codec == Codec::H264 ? kind >= 7 && kind <= 9 : kind >= 32 && kind <= 35;
  };
  std::size_t unit = codec == Codec::Mjpeg ? 0 : frame.find(kStart);
  while (codec != Codec::Mjpeg && unit < frame.size() - kStart.size() &&
         is_header(frame[unit + kStart.size()])) {
    unit = frame.find(kStart, unit + kStart.size());
  }
  return frame.substr(0, unit);
}

AVCodecID id_of(Codec codec) {
  if (codec == Codec::Mjpeg) {
    return AV_CODEC_ID_MJPEG;
  }
  return codec == Codec::H264 ? AV_CODEC_ID_H264 : AV_CODEC_ID_HEVC;
}

std::shared_ptr<const CodedTrack> make_track(Codec codec, Size size, std::string_view header) {
  const auto parameters = av::own(avcodec_parameters_alloc());
  parameters->codec_type = AVMEDIA_TYPE_VIDEO;
  parameters->codec_id = id_of(codec);
  parameters->width = size.width;
  parameters->height = size.height;
  parameters->format = codec == Codec::Mjpeg ? AV_PIX_FMT_YUVJ420P : AV_PIX_FMT_YUV420P;
  parameters->extradata =
      static_cast<std::uint8_t*>(av_mallocz(header.size() + AV_INPUT_BUFFER_PADDING_SIZE));
  av::require_memory(parameters->extradata != nullptr ? 0 : -1);
  parameters->extradata_size = static_cast<int>(header.size());
  std::ranges::copy(header, parameters->extradata);
  return std::make_shared<CodedTrack>(*parameters);
}

bool fits(const AVCodecParameters& track, Codec codec, Size size, std::string_view header) {
  return track.codec_id == id_of(codec) && Size{track.width, track.height} == size &&
         std::string_view(reinterpret_cast<const char*>(track.extradata), track.extradata_size) ==
             header;
}

}  // namespace

CodedFrame PacketAdopter::adopt(const Sample& sample) {
  const Packet& given = sample.packet();
  const std::string_view bytes(given.data.as<char>(), given.data.size());
  if (given.is_keyframe || !track_) {
    const std::string_view header = parameter_sets_of(bytes, given.codec);
    if (!track_ || !fits(track_->parameters(), given.codec, sample.size(), header)) {
      track_ = make_track(given.codec, sample.size(), header);
    }
  }
  const av::Owned<AVPacket> packet = av::own(av_packet_alloc());
  av::require_memory(av_new_packet(packet.get(), static_cast<int>(bytes.size())));
  std::memcpy(packet->data, bytes.data(), bytes.size());
  packet->flags = given.is_keyframe ? AV_PKT_FLAG_KEY : 0;

  CodedFrame frame = coded_frame_of(*packet, track_, std::llround(sample.time() * kTicksPerSecond));
  frame.arrival.captured = sample.capture_time().value_or(std::chrono::system_clock::now());
  return frame;
}

}  // namespace zerohop
