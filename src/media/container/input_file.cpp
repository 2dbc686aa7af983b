#include "media/container/input_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string_view>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/files.hpp"
#include "core/pool.hpp"
#include "core/scope_exit.hpp"
#include "media/number_reader.hpp"

namespace zerohop {
namespace {

constexpr int kBufferBytes = 1 << 16;
constexpr std::size_t kSignatureBytes = 12;
constexpr int kMillisecondsBetweenStopChecks = 50;

}  // namespace

void InputFile::Descriptor::reset(int other) {
  if (number >= 0) {
    close(number);
  }
  number = other;
}

InputFile::InputFile(std::filesystem::path path, std::stop_token stop)
    : path_(std::move(path)), stop_(std::move(stop)) {
  file_.reset(path_ == kStandardStream ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (file_.number < 0 || fstat(file_.number, &status) != 0) {
    throw read_error(path_, errno);
  }
  if (isatty(file_.number) != 0) {
    throw Error("io.unreadable", fmt::format("{} is a terminal", quoted(path_)),
                "name a file, or pipe a video in");
  }
  is_seekable_ = S_ISREG(status.st_mode);
  if (!read_start(kSignatureBytes) && start_.empty()) {
    throw empty_file(path_);
  }
  if (!is_seekable_ && has_index_at_end()) {
    spool();
  }

  auto* const buffer = static_cast<std::uint8_t*>(av_malloc(kBufferBytes));
  bytes_ =
      av::own(buffer == nullptr ? nullptr
                                : avio_alloc_context(buffer, kBufferBytes, 0, this, on_read,
                                                     nullptr, is_seekable_ ? on_seek : nullptr));
}

std::optional<std::int64_t> InputFile::size() const {
  struct stat status{};
  return is_seekable_ && fstat(file_.number, &status) == 0 ? std::optional(status.st_size)
                                                           : std::nullopt;
}

void InputFile::throw_if_failed() const {
  if (error_number_ == ECANCELED) {
    throw Cancelled();
  }
  if (error_number_ != 0) {
    throw read_error(path_, error_number_);
  }
}

std::size_t InputFile::read_on(std::span<char> into) {
  while (error_number_ == 0) {
    pollfd wanted{file_.number, POLLIN, 0};
    if (!is_seekable_ && poll(&wanted, 1, kMillisecondsBetweenStopChecks) <= 0) {
      error_number_ = stop_.stop_requested() ? ECANCELED : 0;
      continue;
    }
    const ssize_t count = is_seekable_ ? pread(file_.number, into.data(), into.size(), position_)
                                       : read(file_.number, into.data(), into.size());
    if (count >= 0) {
      return count;
    }
    error_number_ = errno == EINTR || errno == EAGAIN ? 0 : errno;
  }
  return 0;
}

bool InputFile::read_start(std::size_t size) {
  while (start_.size() < size) {
    std::string more(size - start_.size(), '\0');
    position_ = std::ssize(start_);
    more.resize(read_on(more));
    if (more.empty()) {
      break;
    }
    start_ += more;
  }
  position_ = 0;
  throw_if_failed();
  return start_.size() >= size;
}

// Most MP4 and MOV files have their frames first, and those mean nothing without the index.
bool InputFile::has_index_at_end() {
  constexpr std::size_t kBoxHeader = 8;
  for (std::size_t box = 0; box < kBufferBytes && read_start(box + kBoxHeader);) {
    const NumberReader header{std::string_view(start_).substr(box)};
    const std::string_view kind = header.part(4, 4);
    if (kind != "ftyp" && kind != "free" && kind != "wide" && kind != "skip" && kind != "uuid") {
      return kind == "mdat";
    }
    box += std::max<std::size_t>(header.at(0, 4), kBoxHeader);
  }
  return false;
}

/// Puts all that the pipe gives in a file with no name, and reads that instead.
void InputFile::spool() {
  const char* const chosen = std::getenv("TMPDIR");
  const std::filesystem::path folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  std::string name = folder / "zerohop-XXXXXX";
  Descriptor copy;
  copy.reset(mkostemp(name.data(), O_CLOEXEC));
  if (copy.number < 0) {
    throw write_error(folder, errno);
  }
  std::optional<OutputFile> output;
  {
    const ScopeExit remover([&name] { unlink(name.c_str()); });
    output.emplace(name.c_str());
  }
  output->write(start_);
  std::string part(kBufferBytes, '\0');
  while (const std::size_t count = read_on(part)) {
    output->write({part.data(), count});
  }
  throw_if_failed();
  std::swap(file_.number, copy.number);
  is_seekable_ = true;
}

int InputFile::on_read(void* self, std::uint8_t* into, int size) {
  InputFile& file = *static_cast<InputFile*>(self);
  const std::span room(reinterpret_cast<char*>(into), size);
  const std::size_t count = !file.is_seekable_ && file.position_ < std::ssize(file.start_)
                                ? file.start_.copy(room.data(), room.size(), file.position_)
                                : file.read_on(room);
  file.position_ += static_cast<std::int64_t>(count);
  return count > 0 ? static_cast<int>(count) : AVERROR_EOF;
}

// FFmpeg turns every other kind of seek into one of these.
std::int64_t InputFile::on_seek(void* self, std::int64_t offset, int whence) {
  InputFile& file = *static_cast<InputFile*>(self);
  if (whence == AVSEEK_SIZE) {
    return file.size().value_or(AVERROR(ESPIPE));
  }
  if (whence != SEEK_SET || offset < 0) {
    return AVERROR(EINVAL);
  }
  return file.position_ = offset;
}

}  // namespace zerohop
