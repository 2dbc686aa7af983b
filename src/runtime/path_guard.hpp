#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <utility>

#include <sys/types.h>

namespace zerohop {

/// Keeps a run from writing over what it reads, or from writing one file twice. It sees through
/// links, and changes nothing on the disk. Any thread may use it.
class PathGuard {
 public:
  /// Throws unless each can be read.
  explicit PathGuard(std::span<const std::filesystem::path> inputs);

  /// Throws unless `output` can be written, and is neither an input nor claimed already. A path
  /// that ends in a slash is a folder.
  void claim(const std::filesystem::path& output);

  /// These two use no heap, so they serve for each of many files.
  bool is_input(const char* path) const;
  void refuse_input(const char* path) const;

 private:
  using FileId = std::pair<dev_t, ino_t>;

  std::set<FileId> inputs_;
  std::mutex mutex_;
  std::set<std::string> outputs_;
};

}  // namespace zerohop
