#include "media/cutting/survey.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "media/cutting/cutter.hpp"

namespace zerohop {
namespace {

constexpr std::int64_t kMostBytes = std::int64_t{256} << 20;
/// Past these it goes on only until it has found a cut.
constexpr std::int64_t kEnoughBytes = std::int64_t{32} << 20;

}  // namespace

std::string Survey::describe_pieces() const {
  return fmt::format("pieces of about {} frames", longest_piece);
}

std::optional<std::string> obstacle_in_kind_of(const std::filesystem::path& path) {
  if (is_plain_file(path)) {
    return std::nullopt;
  }
  return "it is no regular file";
}

Survey survey(Demuxer& demuxer, std::int64_t max_frames) {
  if (const std::optional<std::string> obstacle = obstacle_in_kind_of(demuxer.source())) {
    return {*obstacle};
  }
  Cutter cutter(demuxer.parameters());
  if (!cutter.knows_codec()) {
    return {fmt::format("only H.264, HEVC, VP9 and AV1 are cut, and it is {}",
                        avcodec_get_name(demuxer.parameters().codec_id))};
  }

  Survey found;
  int cuts = 0;
  int packets = 0;
  for (std::int64_t bytes = 0;
       packets < Demuxer::kMostAhead && bytes < (cuts > 0 ? kEnoughBytes : kMostBytes); ++packets) {
    const AVPacket* const packet = packets < max_frames ? demuxer.look_ahead() : nullptr;
    if (packet == nullptr) {
      found.pieces = cuts + 1;
      break;
    }
    bytes += packet->size;
    cuts += cutter.cuts_before(*packet) ? 1 : 0;
    found.longest_piece = std::max(found.longest_piece, static_cast<int>(cutter.piece_length()));
  }

  if (cuts > 0) {
    return found;
  }
  if (!cutter.obstacle().empty()) {
    return {std::string(cutter.obstacle())};
  }
  if (packets <= kShortestPiece) {
    return {"there are too few frames"};
  }
  return {fmt::format("no decoder can start at any of its packets {} to {}", kShortestPiece,
                      packets - 1)};
}

}  // namespace zerohop
