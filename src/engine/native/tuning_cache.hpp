#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace zerohop::native {

/// The kernel that won for a layer.
struct Choice {
  std::string family;
  /// Whatever the family needs to bring the kernel back without compiling it.
  std::string state;

  friend bool operator==(const Choice&, const Choice&) = default;
};

/// By the signature of the layer.
using Choices = std::map<std::string, Choice>;

/// Empty if the file is missing, unreadable or damaged.
Choices load_choices(const std::filesystem::path& path);
/// Atomic, so that processes may share a cache.
void save_choices(const std::filesystem::path& path, const Choices& choices);

}  // namespace zerohop::native
