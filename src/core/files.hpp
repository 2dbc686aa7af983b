#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

#include "zerohop/error.hpp"

namespace zerohop {

/// As a path, it names standard input or standard output.
inline constexpr std::string_view kStandardStream = "-";

// The largest files that are read whole. docs/limits.md lists them.
inline constexpr std::size_t kMostSettingsBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMostDataBytes = std::size_t{1} << 30;
/// Protocol Buffers' own limit. Larger networks keep their weights in other files.
inline constexpr std::size_t kMostNetworkBytes = (std::size_t{2} << 30) - 1;
inline constexpr std::size_t kAnyBytes = std::numeric_limits<std::size_t>::max() / 2;

/// The path in quotes, for a message.
std::string quoted(const std::filesystem::path& path);

/// The io.* error for an `errno` met while reading `path`.
Error read_error(const std::filesystem::path& path, int error_number);
/// The io.* error for an `errno` met while writing `path`.
Error write_error(const std::filesystem::path& path, int error_number);

Error empty_file(const std::filesystem::path& path);

bool is_readable(const std::filesystem::path& path);
/// Throws unless `path` exists and may be read.
void require_readable(const std::filesystem::path& path);
/// Creates `folder` and its parents if they are missing.
void make_folders(const std::filesystem::path& folder);

/// Throws io.too_large for one of more than `most` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t most = kAnyBytes);
/// Replaces what `contents` holds, and allocates only if it must grow.
void read_file(const char* path, std::string& contents, std::size_t most);

/// Readers see the old file or the whole new one, even after a crash. Creates missing folders.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

/// $XDG_CACHE_HOME/zerohop, or ~/.cache/zerohop.
std::filesystem::path default_cache_folder();

/// An unbuffered file that is open for writing. It uses no heap unless it fails.
class OutputFile {
 public:
  /// Creates the file, or empties it unless it `appends`. `path` must outlive this object; "-" is
  /// standard output.
  explicit OutputFile(const char* path, bool appends = false);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// If it fails, a regular file is left as it was before the call.
  void write(std::string_view bytes);
  /// Returns once the bytes are on the disk.
  void sync();

 private:
  const char* path_;
  int descriptor_;
};

}  // namespace zerohop
