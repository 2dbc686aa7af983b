#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop {

/// In bytes. Three times as many still make a file's name.
inline constexpr std::size_t kLongestName = 80;

/// For a name that a user gives to a stream or a region.
inline void require_fit_name(std::string_view owner, const std::string& name) {
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7F; };
  // A browser would take dots alone for a step in a URL's path.
  if (name.find_first_not_of('.') == std::string::npos || name.size() > kLongestName ||
      std::ranges::any_of(name, is_control)) {
    throw Error("misconfig.option", fmt::format("{} cannot be named '{}'", owner, name),
                fmt::format("use 1 to {} bytes of text, with no control character, and more than "
                            "dots",
                            kLongestName));
  }
}

}  // namespace zerohop
