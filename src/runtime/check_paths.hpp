#pragma once

#include <filesystem>
#include <span>

namespace zerohop {

/// Throws unless each of `reads` can be read, and each of `writes` can be written without touching
/// any other path in either list. A path that ends in a slash is a folder. It changes nothing.
void check_paths(std::span<const std::filesystem::path> reads,
                 std::span<const std::filesystem::path> writes);

}  // namespace zerohop
