#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace zerohop::vino {

/// A file that keeps one compiled model, for one key at a time.
struct CacheEntry {
  /// Empty keeps nothing.
  std::filesystem::path path;
  /// All that the compiled model depends on.
  std::string key;

  /// Empty if the file is missing, damaged or for another key.
  std::string load() const;
  void save(std::string_view model) const;
};

}  // namespace zerohop::vino
