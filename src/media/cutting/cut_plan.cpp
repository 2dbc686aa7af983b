#include "media/cutting/cut_plan.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/arithmetic.hpp"
#include "media/codec_support.hpp"
#include "media/cutting/survey.hpp"
#include "media/decoder.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

namespace zerohop {
namespace {

CutPlan whole(std::string reason) {
  return {.reason = std::move(reason)};
}

/// NVDEC sessions open one at a time, each in the time of about 60 frames, while no other decodes.
/// The time in all is least with this many.
int worth_opening(std::int64_t frames) {
  constexpr double kFramesPerOpening = 60;
  return static_cast<int>(
      std::min<double>(std::sqrt(static_cast<double>(frames) / kFramesPerOpening), kMostDecoders));
}

/// This file's part of the decoders that can work at once.
CutPlan fair_share(const Demuxer& demuxer, Queue& queue, DecodeMode mode, const Cutting& cutting) {
  const int videos = cutting.videos;
  const std::int64_t expected = demuxer.describe().expected_frames;
  const std::int64_t frames =
      expected > 0 ? std::min(expected, cutting.max_frames) : cutting.max_frames;
  const bool wants_gpu =
      mode != DecodeMode::Software && queue.device().device().kind == DeviceKind::Cuda;
  if (const int units = wants_gpu ? count_nvdec_units(demuxer.parameters()) : 0; units > 0) {
    // A unit is idle while a session hands its frame over, unless it has a second one. Streams
    // advance in step, so rounding down would leave units idle too.
    const int decoders = std::min(divide_up(2 * units, videos), worth_opening(frames));
    return units > videos && decoders > 1
               ? CutPlan{{.decoders = decoders}}
               : whole(units > videos ? "it is too short for more" : "the GPU has no idle decoder");
  }
  const int decoders = Decoder::software_cores() / Decoder::kMostSoftwareThreads / videos;
  return decoders > 1 ? CutPlan{{.decoders = decoders}}
                      : whole("its own threads are enough for these cores");
}

std::size_t frame_bytes(const AVCodecParameters& track) {
  constexpr int kRowAlignment = 256;
  const int bytes = av_image_get_buffer_size(static_cast<AVPixelFormat>(track.format), track.width,
                                             track.height, kRowAlignment);
  return std::max(bytes, 1);
}

}  // namespace

CutPlan plan_cuts(Demuxer& demuxer, Queue& queue, DecodeMode mode, const Cutting& cutting) {
  CutPlan allowed = cutting.decoders ? CutPlan{{.decoders = *cutting.decoders}}
                                     : fair_share(demuxer, queue, mode, cutting);
  if (allowed.means.decoders == 1) {
    return allowed;
  }
  const Survey found = survey(demuxer, cutting.max_frames);
  if (!found.obstacle.empty()) {
    return whole(found.obstacle);
  }

  // Decoders all stay busy if each can be a piece ahead of the one before it.
  const std::size_t piece_bytes = found.longest_piece * frame_bytes(demuxer.parameters());
  const int wanted = std::min(allowed.means.decoders, found.pieces.value_or(kMostDecoders));
  const int decoders = static_cast<int>(std::min<std::size_t>(wanted, cutting.bytes / piece_bytes));
  if (decoders < 2) {
    return whole(fmt::format("two pieces of {} frames do not fit in {} MB", found.longest_piece,
                             cutting.bytes / 1'000'000));
  }
  return {{.decoders = decoders, .window = decoders * found.longest_piece},
          found.describe_pieces() + (decoders < wanted ? "; memory allows no more" : "")};
}

}  // namespace zerohop
