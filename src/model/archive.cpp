#include "model/archive.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <set>
#include <vector>

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include "core/files.hpp"

namespace zerohop {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEntries = 256;
constexpr std::int64_t kLargestOtherFile = std::int64_t{64} << 20;
constexpr std::int64_t kMostUnpackedBytes = std::int64_t{3} << 30;
constexpr std::size_t kChunkBytes = 1 << 16;

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

Archive owned(archive* created) {
  if (created == nullptr) {
    throw std::bad_alloc();
  }
  return {created, archive_free};
}

const char* failure_of(const Archive& handle) {
  const char* const words = archive_error_string(handle.get());
  return words == nullptr ? "it ends too soon" : words;
}

Error damaged(const fs::path& path, std::string_view why) {
  return {"model.package", fmt::format("{} is not a whole .tar.gz file ({})", quoted(path), why),
          "pack or download it again"};
}

Error too_large(const fs::path& path, const std::string& excess) {
  return {"model.too_large", fmt::format("{} {}", quoted(path), excess),
          "keep to the limits in docs/packages.md"};
}

/// The CRC-32 of RFC 1952, continued over `bytes`.
std::uint32_t extend_crc(std::uint32_t crc, std::span<const char> bytes) {
  static constexpr auto kRemainders = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit) {
        table[byte] = (table[byte] >> 1) ^ ((table[byte] & 1) != 0 ? 0xEDB88320 : 0);
      }
    }
    return table;
  }();
  crc = ~crc;
  for (const char byte : bytes) {
    crc = kRemainders[(crc ^ static_cast<unsigned char>(byte)) & 0xFF] ^ (crc >> 8);
  }
  return ~crc;
}

/// Unzips in a step of its own, because libarchive does not check gzip's CRC, and a damaged weight
/// would otherwise give wrong results in silence.
class Unzipper {
 public:
  Unzipper(std::string_view bytes, const fs::path& path) : bytes_(bytes), path_(&path) {
    archive_read_support_filter_gzip(reader_.get());
    archive_read_support_format_raw(reader_.get());
    archive_entry* entry = nullptr;
    if (archive_read_open_memory(reader_.get(), bytes.data(), bytes.size()) != ARCHIVE_OK ||
        archive_read_next_header(reader_.get(), &entry) != ARCHIVE_OK) {
      throw damaged(path, failure_of(reader_));
    }
  }

  /// As libarchive's read callback: the chunk's size, 0 at the end, or negative for a failure.
  la_ssize_t next(const void** chunk) {
    if (total_ > kMostUnpackedBytes) {
      return ARCHIVE_FATAL;
    }
    const la_ssize_t count = archive_read_data(reader_.get(), chunk_.data(), chunk_.size());
    if (count > 0) {
      crc_ = extend_crc(crc_, std::span(chunk_).first(count));
      total_ += count;
    }
    *chunk = chunk_.data();
    return count;
  }

  /// Reads what is left, and throws unless all of it was sound.
  void finish() {
    const void* chunk = nullptr;
    la_ssize_t count = 1;
    while (count > 0) {
      count = next(&chunk);
    }
    if (total_ > kMostUnpackedBytes) {
      throw too_large(*path_, fmt::format("unpacks to over {} bytes", kMostUnpackedBytes));
    }
    if (count < 0) {
      throw damaged(*path_, failure_of(reader_));
    }
    if (stored_crc() != crc_) {
      throw damaged(*path_, "its checksum is wrong");
    }
  }

 private:
  /// The stream ends with its CRC and its length, each of four bytes, lowest first.
  std::uint32_t stored_crc() const {
    const std::string_view trailer = bytes_.substr(archive_filter_bytes(reader_.get(), -1) - 8);
    std::uint32_t crc = 0;
    for (int index = 3; index >= 0; --index) {
      crc = crc << 8 | static_cast<unsigned char>(trailer.at(index));
    }
    return crc;
  }

  std::string_view bytes_;
  const fs::path* path_;
  Archive reader_ = owned(archive_read_new());
  std::vector<char> chunk_ = std::vector<char>(kChunkBytes);
  std::uint32_t crc_ = 0;
  std::int64_t total_ = 0;
};

Error bad_entry(const fs::path& path, const fs::path& name, std::string_view fault) {
  return {"model.bad_entry", fmt::format("{} in {} {}", quoted(name), quoted(path), fault),
          "pack plain files only, each once, by paths inside the package"};
}

/// The entry's path, once it is known to be a plain file or folder inside the archive.
fs::path checked_name(archive_entry* entry, const fs::path& path) {
  const char* const written = archive_entry_pathname(entry);
  const fs::path name = written == nullptr ? "" : written;
  if (name.is_absolute() || std::find(name.begin(), name.end(), "..") != name.end()) {
    throw bad_entry(path, name, "leads out of the package");
  }
  const auto type = archive_entry_filetype(entry);
  if (type == AE_IFLNK || archive_entry_hardlink(entry) != nullptr) {
    throw bad_entry(path, name, "is a link");
  }
  if (type != AE_IFREG && type != AE_IFDIR) {
    throw bad_entry(path, name, "is neither a file nor a folder");
  }
  return name.lexically_normal();
}

std::string read_contents(const Archive& reader, std::int64_t size, const fs::path& path) {
  // Only reserved, so that a size which the entry merely claims costs no memory.
  std::string contents;
  contents.reserve(size);
  std::vector<char> chunk(kChunkBytes);
  while (const la_ssize_t count = archive_read_data(reader.get(), chunk.data(), chunk.size())) {
    if (count < 0 || std::ssize(contents) + count > size) {
      throw damaged(path, failure_of(reader));
    }
    contents.append(chunk.data(), count);
  }
  return contents;
}

}  // namespace

bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b\x08");
}

std::string write_archive(std::span<const ArchiveFile> files) {
  std::string bytes;
  const auto append = [](archive*, void* target, const void* data, std::size_t size) -> la_ssize_t {
    try {
      static_cast<std::string*>(target)->append(static_cast<const char*>(data), size);
      return static_cast<la_ssize_t>(size);
    } catch (const std::bad_alloc&) {
      return ARCHIVE_FATAL;
    }
  };
  const Archive writer = owned(archive_write_new());
  const auto check = [&writer](la_ssize_t result) {
    if (result < 0) {
      throw Error("resource.memory", fmt::format("packing failed ({})", failure_of(writer)),
                  "free some memory");
    }
  };
  check(archive_write_set_format_ustar(writer.get()));
  check(archive_write_add_filter_gzip(writer.get()));
  check(archive_write_set_filter_option(writer.get(), "gzip", "timestamp", nullptr));
  check(archive_write_set_bytes_in_last_block(writer.get(), 1));
  check(archive_write_open(writer.get(), &bytes, nullptr, append, nullptr));
  for (const ArchiveFile& file : files) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), file.name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(file.contents));
    check(archive_write_header(writer.get(), entry.get()));
    check(archive_write_data(writer.get(), file.contents.data(), file.contents.size()));
  }
  check(archive_write_close(writer.get()));
  return bytes;
}

std::map<std::string, std::string> read_archive(std::string_view bytes, const WantedFiles& wanted,
                                                const fs::path& path) {
  if (!is_gzip(bytes)) {
    throw damaged(path, "it does not begin as gzip does");
  }
  Unzipper unzipper(bytes, path);
  const auto unzip = [](archive*, void* source, const void** chunk) {
    return static_cast<Unzipper*>(source)->next(chunk);
  };
  const Archive reader = owned(archive_read_new());
  archive_read_support_format_tar(reader.get());
  if (archive_read_open(reader.get(), &unzipper, nullptr, unzip, nullptr) != ARCHIVE_OK) {
    throw damaged(path, failure_of(reader));
  }

  std::map<std::string, std::string> files;
  std::set<fs::path> names;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    // A warning is for such things as a name that the locale cannot spell.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      unzipper.finish();
      throw damaged(path, failure_of(reader));
    }
    const fs::path name = checked_name(entry, path);
    const std::string leaf = name.filename();
    if (!names.insert(name).second || files.contains(leaf)) {
      throw bad_entry(path, name, "comes twice");
    }
    if (names.size() > kMostEntries) {
      throw too_large(path, fmt::format("has over {} entries", kMostEntries));
    }
    const auto limit = wanted.find(leaf);
    const std::int64_t largest = limit == wanted.end() ? kLargestOtherFile : limit->second;
    const std::int64_t size = archive_entry_size(entry);
    if (size < 0 || size > largest) {
      throw too_large(path, fmt::format("has {} bytes in {}, and the limit is {}", size,
                                        quoted(name), largest));
    }
    if (limit != wanted.end()) {
      files[leaf] = read_contents(reader, size, path);
    }
  }
  unzipper.finish();
  return files;
}

}  // namespace zerohop
