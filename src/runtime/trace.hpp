#pragma once

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/stopwatch.hpp"

namespace zerohop {

/// A timeline in Chrome's JSON trace format, with a track for each row of the report. It is written
/// as the run goes, so it takes constant memory. Any thread may use it.
class Trace {
 public:
  explicit Trace(std::filesystem::path path);

  /// Tracks are numbered from 0, in the order in which they are added.
  void add_track(const std::string& step, const std::string& node);
  void add_span(int track, double seconds, double ended_seconds_ago, int frames);
  /// Completes the file. It throws the first failure to write, which no earlier call does.
  void close();

 private:
  struct Track {
    std::string quoted_name;
    std::int64_t free_from = 0;
  };

  void flush();

  std::filesystem::path path_;
  std::optional<OutputFile> file_;
  Stopwatch clock_;
  std::mutex mutex_;
  std::vector<Track> tracks_;
  std::string text_;
  std::optional<Error> failure_;
};

}  // namespace zerohop
