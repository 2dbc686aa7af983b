#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "model/family.hpp"

namespace zerohop {

/// How to feed a network and read it, as a package stores it. docs/packages.md defines the format.
struct Manifest {
  Size input;
  Layout layout;

  /// Throws model.manifest or model.version. `package` is for the messages.
  static Manifest parse(std::string_view text, const std::filesystem::path& package);
  std::string to_json() const;
};

/// Throws model.mismatch unless a manifest's layout fits the network. Open extents fit anything.
void require_fit(const Layout& layout, const Evidence& evidence);

}  // namespace zerohop
