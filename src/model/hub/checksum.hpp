#pragma once

#include <filesystem>
#include <string>

// The Hub's two checksums, as lower-case hexadecimal digits.

namespace zerohop::hub {

inline constexpr std::size_t kSha1Digits = 40;
inline constexpr std::size_t kSha256Digits = 64;

/// Of a large file, which git LFS keeps.
std::string sha256_of(const std::filesystem::path& file);
/// Of a small file, which git itself keeps.
std::string git_blob_id_of(const std::filesystem::path& file);

}  // namespace zerohop::hub
