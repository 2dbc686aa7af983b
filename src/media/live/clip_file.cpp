#include "media/live/clip_file.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "core/files.hpp"
#include "core/scope_exit.hpp"
#include "media/live/coded_track.hpp"
#include "media/mp4_muxer.hpp"

namespace zerohop {
namespace {

/// RTP carries none. Each frame is decoded at the time of the one that is shown in its place, and
/// all so much earlier that none is late.
std::vector<std::int64_t> decoding_times(const std::vector<const CodedFrame*>& frames) {
  std::vector<std::int64_t> times(frames.size());
  std::ranges::transform(frames, times.begin(), &CodedFrame::ticks);
  std::ranges::sort(times);
  std::int64_t lead = 0;
  for (std::size_t index = 0; index < times.size(); ++index) {
    times[index] = index == 0 ? times[0] : std::max(times[index], times[index - 1] + 1);
    lead = std::max(lead, times[index] - frames[index]->ticks);
  }
  for (std::int64_t& time : times) {
    time -= lead;
  }
  return times;
}

void write_frames(const std::filesystem::path& path, const AVCodecParameters& codec,
                  const std::vector<const CodedFrame*>& frames) {
  constexpr AVRational kTimeBase{1, kTicksPerSecond};
  Mp4Muxer file(path);
  const AVStream& track = file.add_track(codec, kTimeBase);
  file.begin();
  const std::vector<std::int64_t> times = decoding_times(frames);
  const av::Owned<AVPacket> packet = av::own(av_packet_alloc());
  for (std::size_t index = 0; index < frames.size(); ++index) {
    av::require_memory(av_packet_ref(packet.get(), frames[index]->packet.get()));
    packet->pts = frames[index]->ticks - frames.front()->ticks;
    packet->dts = times[index] - frames.front()->ticks;
    packet->duration = index > 0 ? times[index] - times[index - 1] : 1;
    av_packet_rescale_ts(packet.get(), kTimeBase, track.time_base);
    file.write(track, *packet);
  }
  file.finish();
}

}  // namespace

bool can_follow(const CodedFrame& first, const CodedFrame& later) {
  return first.track->is_like(*later.track);
}

void write_clip(const std::filesystem::path& path, std::span<const CodedFrame> frames) {
  const CodedFrame& first = frames.front();
  const av::Owned<AVCodecParameters> codec = first.track->complete_parameters();
  const AVCodecID id = first.track->parameters().codec_id;
  if (!codec || avformat_query_codec(av_guess_format("mp4", nullptr, nullptr), id, 0) != 1) {
    throw Error(
        "codec.unsupported",
        fmt::format("a clip cannot hold {} without encoding it again", avcodec_get_name(id)),
        "set the source to H.264, HEVC or MJPEG");
  }
  std::vector<const CodedFrame*> shown;
  for (const CodedFrame& frame : frames) {
    // Those that lead an open group need the group before it.
    if (frame.ticks >= first.ticks) {
      shown.push_back(&frame);
    }
  }
  std::error_code failure;
  const std::filesystem::path draft = path.string() + ".part";
  const ScopeExit remover([&] { std::filesystem::remove(draft, failure); });
  write_frames(draft, *codec, shown);
  if (std::filesystem::rename(draft, path, failure); failure) {
    throw write_error(path, failure.value());
  }
}

}  // namespace zerohop
