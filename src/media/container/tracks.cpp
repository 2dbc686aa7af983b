#include "media/container/tracks.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "core/files.hpp"
#include "media/frame_reader.hpp"

namespace zerohop {
namespace {

constexpr double kImplausibleFps = 1000;

/// Cover art comes last, and then any other lone picture. The rest go by size, with a head start
/// for the default one, as in the ffmpeg command.
auto rank_of(const AVStream* track) {
  constexpr std::int64_t kHeadStart = 5'000'000;
  constexpr int kNoFilm = AV_DISPOSITION_ATTACHED_PIC | AV_DISPOSITION_TIMED_THUMBNAILS;
  const AVCodecParameters& codec = *track->codecpar;
  const std::int64_t pixels = std::int64_t{codec.width} * codec.height;
  const bool is_film =
      codec.codec_type == AVMEDIA_TYPE_VIDEO && (track->disposition & kNoFilm) == 0;
  const bool is_default = (track->disposition & AV_DISPOSITION_DEFAULT) != 0;
  return std::tuple(is_film, pixels > 0, track->nb_frames != 1,
                    pixels + (is_default ? kHeadStart : 0));
}

}  // namespace

// Frames over the limit must fail before they get memory.
int look_into_tracks(AVFormatContext& container) {
  std::vector<av::Options> options(container.nb_streams);
  std::vector<AVDictionary*> entries;
  for (av::Options& own : options) {
    own.set("max_pixels", std::to_string(kLargestFrame.width * kLargestFrame.height).c_str());
    entries.push_back(*own.get());
  }
  const int status = avformat_find_stream_info(&container, entries.data());
  for (std::size_t index = 0; index < options.size(); ++index) {
    *options[index].get() = entries[index];
  }
  return status;
}

AVStream& main_video_of(const AVFormatContext& container, const std::string& source) {
  const std::span tracks(container.streams, container.nb_streams);
  const auto best = std::ranges::max_element(tracks, {}, rank_of);
  if (best == tracks.end() || !std::get<0>(rank_of(*best))) {
    throw Error("codec.no_video", fmt::format("{} has no video track", zerohop::quoted(source)),
                "give a video, an image or a folder of images");
  }
  return **best;
}

Stream describe_track(AVFormatContext& container, AVStream& track, const std::string& source) {
  Stream stream{.source = source, .ticks_per_second = track.time_base.den};
  const AVRational rate = av_guess_frame_rate(&container, &track, nullptr);
  // With no timestamps to go by, FFmpeg offers the clock's own rate.
  if (rate.num > 0 && rate.den > 0 && av_q2d(rate) < kImplausibleFps) {
    stream.fps = av_q2d(rate);
  }
  stream.expected_frames = track.nb_frames;
  if (stream.expected_frames == 0 && container.duration > 0) {
    stream.expected_frames = std::llround(stream.fps * container.duration / AV_TIME_BASE);
  }
  if (const AVRational shape = av_guess_sample_aspect_ratio(&container, &track, nullptr);
      shape.num > 0) {
    stream.pixel_aspect = av_q2d(shape);
  }
  return stream;
}

}  // namespace zerohop
