#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "media/ffmpeg.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// The packets of a file's main video track.
class Demuxer {
 public:
  explicit Demuxer(const std::filesystem::path& path);

  const std::string& source() const { return source_; }
  const AVStream& track() const { return *track_; }
  Stream describe() const;
  /// The track's display matrix, or nothing.
  std::span<const std::uint8_t> display_matrix() const;

  /// False at the end.
  bool read(AVPacket& packet);
  /// Why the file ended early. Empty if it did not.
  const std::string& failure() const { return failure_; }

 private:
  std::string source_;
  av::Owned<AVFormatContext> container_;
  AVStream* track_ = nullptr;
  std::string failure_;
};

}  // namespace zerohop
