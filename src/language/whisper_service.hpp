#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "language/local_server.hpp"

namespace zerohop {

struct Phrase {
  /// In seconds.
  double start = 0;
  double end = 0;
  std::string text;
};

struct Speech {
  /// In English words, such as "german".
  std::string language;
  std::vector<Phrase> phrases;
};

/// The client of a whisper.cpp server of its own.
class WhisperService {
 public:
  /// It checks the model, and starts nothing.
  WhisperService(const std::filesystem::path& model, const std::string& language, bool translates);

  void start(const std::stop_token& stop);
  /// `sound` has nodes::kSoundRate. `language` may be "auto".
  Speech transcribe(std::span<const float> sound, const std::string& language,
                    const std::stop_token& stop);

 private:
  std::string language_;
  bool translates_;
  LocalServer server_;
};

}  // namespace zerohop
