#include "core/files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/scope_exit.hpp"

namespace zerohop {
namespace {

namespace fs = std::filesystem;

std::string describe(const char* action, const fs::path& path, int error_number) {
  return fmt::format("cannot {} {} ({})", action, quoted(path),
                     std::generic_category().message(error_number));
}

Error too_large(const fs::path& path, std::size_t most) {
  const std::string limit = fmt::format("{} MiB", (most + 1) >> 20);
  return Error("io.too_large", fmt::format("{} is larger than {}", quoted(path), limit),
               "check that it is the file that you meant")
      .with_values("more", "at most " + limit);
}

}  // namespace

std::string quoted(const fs::path& path) {
  return "'" + path.string() + "'";
}

Error read_error(const fs::path& path, int error_number) {
  if (error_number == ENOENT || error_number == ENOTDIR) {
    return {"io.not_found", quoted(path) + " does not exist", "check the path"};
  }
  return {"io.unreadable", describe("read", path, error_number),
          "check that it is a file that you may read"};
}

Error write_error(const fs::path& path, int error_number) {
  const std::string cause = describe("write", path, error_number);
  if (error_number == ENOSPC || error_number == EDQUOT) {
    return {"io.disk_full", cause, "free some space or write elsewhere"};
  }
  if (error_number == EPIPE) {
    return {"io.closed_pipe", cause, "keep the reading program open until the run ends"};
  }
  return {"io.unwritable", cause, "choose a place that you may write to"};
}

Error empty_file(const fs::path& path) {
  return {"io.empty", quoted(path) + " is empty", "check that it was written in full"};
}

bool is_readable(const fs::path& path) {
  return access(path.c_str(), R_OK) == 0;
}

void require_readable(const fs::path& path) {
  if (!is_readable(path)) {
    throw read_error(path, errno);
  }
}

void make_folders(const fs::path& folder) {
  std::error_code failure;
  if (!folder.empty()) {
    fs::create_directories(folder, failure);
  }
  if (failure) {
    throw write_error(folder, failure.value());
  }
}

std::string read_file(const fs::path& path, std::size_t most) {
  std::string contents;
  read_file(path.c_str(), contents, most);
  return contents;
}

void read_file(const char* path, std::string& contents, std::size_t most) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    throw read_error(path, errno);
  }
  const ScopeExit closer([descriptor] { close(descriptor); });

  // A pipe has no size, so the size is only a first guess.
  struct stat status{};
  fstat(descriptor, &status);
  if (std::cmp_greater(status.st_size, most)) {
    throw too_large(path, most);
  }
  contents.resize(std::max<std::size_t>(status.st_size + 1, 4096));
  std::size_t filled = 0;
  while (const ssize_t count = read(descriptor, &contents[filled], contents.size() - filled)) {
    if (count < 0 && errno != EINTR) {
      throw read_error(path, errno);
    }
    filled += std::max<ssize_t>(count, 0);
    if (filled > most) {
      throw too_large(path, most);
    }
    if (filled == contents.size()) {
      contents.resize(2 * filled < most ? 2 * filled : most + 1);
    }
  }
  contents.resize(filled);
}

void write_file_atomically(const fs::path& path, std::string_view contents) {
  make_folders(path.parent_path());
  std::string draft = path.string() + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  if (descriptor < 0) {
    throw write_error(path, errno);
  }
  fchmod(descriptor, 0644);
  close(descriptor);
  const ScopeExit remover([&draft] { unlink(draft.c_str()); });

  OutputFile file(draft.c_str());
  file.write(contents);
  file.sync();
  if (rename(draft.c_str(), path.c_str()) != 0) {
    throw write_error(path, errno);
  }
}

fs::path default_cache_folder() {
  if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache == '/') {
    return fs::path(cache) / "zerohop";
  }
  if (const char* home = std::getenv("HOME"); home != nullptr && *home != '\0') {
    return fs::path(home) / ".cache" / "zerohop";
  }
  return fs::temp_directory_path() / fmt::format("zerohop-{}", getuid());
}

OutputFile::OutputFile(const char* path, bool appends)
    : path_(path),
      descriptor_(
          path == kStandardStream
              ? dup(STDOUT_FILENO)
              : open(path, O_WRONLY | O_CREAT | (appends ? O_APPEND : O_TRUNC) | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) {
    throw write_error(path_, errno);
  }
}

OutputFile::~OutputFile() {
  close(descriptor_);
}

void OutputFile::write(std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::write(descriptor_, &bytes[done], bytes.size() - done);
    if (count < 0 && errno != EINTR) {
      const int reason = errno;
      // A full disk would otherwise leave half a line.
      const off_t start = lseek(descriptor_, -static_cast<off_t>(done), SEEK_CUR);
      if (done > 0 && start >= 0) {
        std::ignore = ftruncate(descriptor_, start);
      }
      throw write_error(path_, reason);
    }
    done += std::max<ssize_t>(count, 0);
  }
}

void OutputFile::sync() {
  if (fsync(descriptor_) != 0) {
    throw write_error(path_, errno);
  }
}

}  // namespace zerohop
