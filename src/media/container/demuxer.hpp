#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "media/container/container.hpp"
#include "media/decoder.hpp"
#include "media/frames/framing.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// The packets of a file's main video track. Those of its sound go to Stream::sound.
class Demuxer {
 public:
  /// The most packets that callers look ahead.
  static constexpr int kMostAhead = 1024;

  explicit Demuxer(const std::filesystem::path& path, const std::stop_token& stop = {},
                   int sound_listeners = 0);

  // Reading does not change these, so other threads may use them meanwhile.
  const std::string& source() const { return description_.source; }
  const AVCodecParameters& parameters() const { return *parameters_; }
  AVRational time_base() const { return time_base_; }
  const Stream& describe() const { return description_; }
  const Framing& framing() const { return framing_; }
  Decoder::Config decoder_config(DecodeMode mode) const;

  /// False at the end.
  bool read(AVPacket& packet);
  /// After the end: goes back to the start, if it can.
  bool rewind() { return container_.rewind(); }
  /// Reads one packet further, and keeps it for `read`. Null at the end.
  const AVPacket* look_ahead();

  /// After the end: how the file stops short. Empty if it does not.
  const std::string& early_end() const { return container_.early_end(); }
  /// The places where part of the file is missing or is nonsense.
  std::int64_t faults() const { return container_.faults() + incomplete_packets_; }
  /// The packets so far that are meant to be shown.
  std::int64_t packets() const { return packets_; }
  /// Those before the first keyframe, as at the start of a recording of a broadcast.
  std::int64_t lead_in() const { return lead_in_.value_or(0); }

 private:
  bool read_from_file(AVPacket& packet);
  void count(const AVPacket& packet);

  Container container_;
  av::Owned<AVCodecParameters> parameters_;
  AVRational time_base_;
  Framing framing_;
  Stream description_;
  std::vector<av::Owned<AVPacket>> looked_at_;
  std::size_t next_looked_at_ = 0;
  std::int64_t packets_ = 0;
  std::optional<std::int64_t> lead_in_;
  std::int64_t incomplete_packets_ = 0;
  std::optional<std::int64_t> last_incomplete_;
};

}  // namespace zerohop
