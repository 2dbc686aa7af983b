#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "zerohop/error.hpp"

namespace zerohop {

/// The path in quotes, for a message.
std::string quoted(const std::filesystem::path& path);

/// The io.* error for an `errno` met while reading `path`.
Error read_error(const std::filesystem::path& path, int error_number);
/// The io.* error for an `errno` met while writing `path`.
Error write_error(const std::filesystem::path& path, int error_number);

/// Throws unless `path` exists and may be read.
void require_readable(const std::filesystem::path& path);
/// Creates `folder` and its parents if they are missing.
void make_folders(const std::filesystem::path& folder);

std::string read_file(const std::filesystem::path& path);
/// Replaces what `contents` holds, and allocates only if it must grow.
void read_file(const char* path, std::string& contents);

/// Readers see the old file or the whole new one, even after a crash. Creates missing folders.
void write_file_atomically(const std::filesystem::path& path, std::string_view contents);

/// $XDG_CACHE_HOME/zerohop, or ~/.cache/zerohop.
std::filesystem::path default_cache_folder();

/// An unbuffered file that is open for writing. It uses no heap unless it fails.
class OutputFile {
 public:
  /// Creates or empties the file. `path` must outlive this object; "-" is standard output.
  explicit OutputFile(const char* path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  /// Returns once the bytes are on the disk.
  void sync();

 private:
  const char* path_;
  int descriptor_;
};

}  // namespace zerohop
