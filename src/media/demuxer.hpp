#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "media/decoder.hpp"
#include "media/ffmpeg.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// The packets of a file's main video track.
class Demuxer {
 public:
  /// The most packets that callers look ahead.
  static constexpr int kMostAhead = 1024;

  explicit Demuxer(const std::filesystem::path& path);

  // Reading does not change these, so other threads may use them meanwhile.
  const std::string& source() const { return source_; }
  const AVCodecParameters& parameters() const { return *parameters_; }
  AVRational time_base() const { return time_base_; }
  const Stream& describe() const { return description_; }
  /// The track's display matrix, or nothing.
  std::span<const std::uint8_t> display_matrix() const { return display_matrix_; }
  Decoder::Config decoder_config(DecodeMode mode) const;

  /// False at the end.
  bool read(AVPacket& packet);
  /// Reads one packet further, and keeps it for `read`. Null at the end.
  const AVPacket* look_ahead();

  /// After the end: the error, if some of the file was lost.
  std::optional<Error> loss(std::int64_t frames, std::int64_t damaged_packets) const;

 private:
  bool read_from_file(AVPacket& packet);

  std::string source_;
  av::Owned<AVFormatContext> container_;
  int track_index_ = 0;
  av::Owned<AVCodecParameters> parameters_;
  AVRational time_base_{};
  Stream description_;
  std::vector<std::uint8_t> display_matrix_;
  std::vector<av::Owned<AVPacket>> looked_at_;
  std::size_t next_looked_at_ = 0;
  bool has_ended_ = false;
  /// Why the file ended early. Empty if it did not.
  std::string failure_;
};

}  // namespace zerohop
