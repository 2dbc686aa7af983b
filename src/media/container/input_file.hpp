#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "media/ffmpeg.hpp"

namespace zerohop {

/// A file, a pipe or standard input, as FFmpeg reads it. FFmpeg never sees the name, so it takes
/// none for a URL or a pattern, and a wait for a silent pipe can be ended.
class InputFile {
 public:
  InputFile(std::filesystem::path path, std::stop_token stop);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  AVIOContext* bytes() const { return bytes_.get(); }
  /// Empty for a pipe.
  std::optional<std::int64_t> size() const;
  /// The first few bytes, or more.
  const std::string& start() const { return start_; }

  /// Throws what made a read fail, if one did: an io.* error, or Cancelled.
  void throw_if_failed() const;

 private:
  struct Descriptor {
    int number = -1;

    Descriptor() = default;
    ~Descriptor() { reset(-1); }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    void reset(int other);
  };

  static int on_read(void* self, std::uint8_t* into, int size);
  static std::int64_t on_seek(void* self, std::int64_t offset, int whence);

  /// Gives 0 at the end and on a failure.
  std::size_t read_on(std::span<char> into);
  bool read_start(std::size_t size);
  bool has_index_at_end();
  void spool();

  std::filesystem::path path_;
  std::stop_token stop_;
  Descriptor file_;
  bool is_seekable_ = false;
  /// Read before FFmpeg began, which takes it from here.
  std::string start_;
  std::int64_t position_ = 0;
  int error_number_ = 0;
  av::Owned<AVIOContext> bytes_;
};

}  // namespace zerohop
