#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "media/container/container.hpp"
#include "zerohop/error.hpp"

namespace zerohop {

/// Decodes a file's main sound track into one channel. Its first sample is at the file's start, and
/// gaps in it become silence, so that it keeps time with the pictures.
class SoundReader {
 public:
  SoundReader(const std::filesystem::path& path, int rate, const std::stop_token& stop);

  /// 0 when unknown.
  double seconds() const;
  /// Returns how much it filled, which is less than all only at the end.
  std::size_t read(std::span<float> into);
  /// After the end: what was lost.
  std::optional<Error> damage() const;

 private:
  /// False at the end.
  bool decode_next();
  void note_gap_before(const AVFrame& frame);
  void renew_resampler();
  /// Null drains the resampler.
  bool resample(const AVFrame* frame);

  std::filesystem::path path_;
  int rate_;
  Container container_;
  av::Owned<AVCodecContext> decoder_;
  av::Owned<SwrContext> resampler_;
  av::Owned<AVPacket> packet_ = av::own(av_packet_alloc());
  av::Owned<AVFrame> decoded_ = av::own(av_frame_alloc());
  av::Owned<AVFrame> resampled_ = av::own(av_frame_alloc());

  /// What is due next: first silence, and then those of `resampled_`.
  std::int64_t silence_ = 0;
  std::span<const float> ready_;
  /// The file's time after those, in samples.
  std::int64_t position_ = 0;
  std::int64_t faults_ = 0;
  bool has_ended_ = false;
};

}  // namespace zerohop
