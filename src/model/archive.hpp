#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>

// Files in a .tar.gz, in memory. Nothing is ever unpacked onto a disk.

namespace zerohop {

struct ArchiveFile {
  std::string name;
  std::string contents;
};

bool is_gzip(std::string_view bytes);

/// The same files always give the same bytes.
std::string write_archive(std::span<const ArchiveFile> files);

/// For the name of each file that is wanted, in whichever folder, the most bytes that it may have.
using WantedFiles = std::map<std::string, std::int64_t, std::less<>>;

/// The wanted files that are there, by name. Other entries are checked and passed over. `path` is
/// for the messages.
std::map<std::string, std::string> read_archive(std::string_view bytes, const WantedFiles& wanted,
                                                const std::filesystem::path& path);

}  // namespace zerohop
