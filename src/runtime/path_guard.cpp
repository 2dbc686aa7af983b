#include "runtime/path_guard.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.hpp"

namespace zerohop {
namespace {

namespace fs = std::filesystem;

/// Absolute, with links followed and no slash at the end.
fs::path resolved(const fs::path& path) {
  std::error_code failure;
  fs::path full = fs::weakly_canonical(fs::absolute(path, failure), failure);
  if (failure) {
    return path;
  }
  return full.has_filename() ? full : full.parent_path();
}

void require_writable(const fs::path& path) {
  std::error_code ignored;
  const fs::path target = resolved(path);
  fs::path existing = target;
  while (!fs::exists(existing, ignored) && existing.has_relative_path()) {
    existing = existing.parent_path();
  }
  const bool must_be_folder = existing != target || !path.has_filename();
  if (fs::is_directory(existing, ignored) != must_be_folder) {
    throw write_error(path, must_be_folder ? ENOTDIR : EISDIR);
  }
  if (access(existing.c_str(), W_OK) != 0) {
    throw write_error(path, errno);
  }
}

}  // namespace

PathGuard::PathGuard(std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    require_readable(input);
    if (struct stat status{}; stat(input.c_str(), &status) == 0) {
      inputs_.emplace(status.st_dev, status.st_ino);
    }
  }
}

void PathGuard::claim(const fs::path& output) {
  refuse_input(output.c_str());
  require_writable(output);
  const std::scoped_lock lock(mutex_);
  if (!outputs_.insert(resolved(output)).second) {
    throw Error("io.would_overwrite", fmt::format("two outputs write {}", quoted(output)),
                "give each its own name");
  }
}

bool PathGuard::is_input(const char* path) const {
  struct stat status{};
  return stat(path, &status) == 0 && inputs_.contains({status.st_dev, status.st_ino});
}

void PathGuard::refuse_input(const char* path) const {
  if (is_input(path)) {
    throw Error("io.would_overwrite", fmt::format("the output {} is also an input", quoted(path)),
                "choose another output");
  }
}

}  // namespace zerohop
