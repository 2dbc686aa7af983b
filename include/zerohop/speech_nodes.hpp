#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/model.hpp"
#include "zerohop/node.hpp"

// The built-in nodes for sound. It travels as the tensor `sound`, float32 [samples]: one channel at
// 16 kHz, from -1 to 1.

namespace zerohop::nodes {

inline constexpr const char* kSound = "sound";
inline constexpr int kSoundRate = 16000;

/// Reads the sound of videos and of sound files, a second at a time. Each is one stream, and they
/// come one after the other. `-` is standard input.
struct SoundInput {
  static constexpr std::string_view kType = "sound_input";

  std::vector<std::filesystem::path> sources;

  std::unique_ptr<Node> make() const;
};

/// Turns speech into text, through a whisper.cpp server that it starts and stops on loopback. In
/// place of the sound it emits a sample for each phrase, whose time is the phrase's start, and
/// whose attributes are `text`, `end` and `language`.
struct Transcribe {
  static constexpr std::string_view kType = "transcribe";

  /// A Whisper model in whisper.cpp's format, or the `hf://` name of one.
  std::filesystem::path model;
  /// Such as `de` or `german`. With `auto`, each stream's first speech decides.
  std::string language = "auto";
  /// Into English.
  bool translate = false;
  /// Empty looks for `whisper-server` on the PATH.
  std::filesystem::path program;
  /// These two are as in ModelOptions.
  std::filesystem::path cache_folder;
  std::function<void(const DownloadProgress&)> on_download;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
