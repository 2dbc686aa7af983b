#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>

#include "media/container/input_file.hpp"
#include "media/ffmpeg.hpp"

namespace zerohop {

/// An open media file, and its tracks. It opens no other file, whatever this one says.
class Container {
 public:
  enum class Lead { Video, Sound };

  /// Throws unless it has a track of that kind.
  Container(const std::filesystem::path& path, const std::stop_token& stop,
            Lead lead = Lead::Video);

  AVFormatContext& context() const { return *context_; }
  /// The one that a player takes, and for a video the sound that goes with it, which may be null.
  AVStream& lead() const { return *lead_; }
  AVStream* sound() const { return sound_; }

  /// The next packet of those two tracks. False at the end.
  bool read(AVPacket& packet);
  /// After the end: goes back to the start, if it can.
  bool rewind();

  /// After the end: how the file stops short. Empty if it does not.
  const std::string& early_end() const { return early_end_; }
  /// The places where the demuxer found nonsense, and went on after it.
  std::int64_t faults() const { return faults_; }

 private:
  void open(const std::filesystem::path& path);
  void choose_tracks(const std::filesystem::path& path, Lead lead);
  bool is_shorter_than_it_says() const;

  /// FFmpeg has its address.
  std::unique_ptr<InputFile> file_;
  av::Owned<AVFormatContext> context_;
  AVStream* lead_ = nullptr;
  AVStream* sound_ = nullptr;
  bool has_ended_ = false;
  std::string early_end_;
  std::int64_t faults_ = 0;
};

}  // namespace zerohop
