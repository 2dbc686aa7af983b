#include "runtime/check_paths.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/format.h>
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

bool is_same(const fs::path& first, const fs::path& second) {
  std::error_code ignored;
  return resolved(first) == resolved(second) || fs::equivalent(first, second, ignored);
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

void check_paths(std::span<const fs::path> reads, std::span<const fs::path> writes) {
  for (const fs::path& input : reads) {
    require_readable(input);
  }
  for (std::size_t index = 0; index < writes.size(); ++index) {
    const fs::path& output = writes[index];
    for (const fs::path& input : reads) {
      if (is_same(output, input)) {
        throw Error("io.would_overwrite",
                    fmt::format("the output {} is the input {}", quoted(output), quoted(input)),
                    "choose another output");
      }
    }
    for (const fs::path& earlier : writes.first(index)) {
      if (is_same(output, earlier)) {
        throw Error("io.would_overwrite", fmt::format("two outputs write {}", quoted(output)),
                    "give each its own name");
      }
    }
    require_writable(output);
  }
}

}  // namespace zerohop
