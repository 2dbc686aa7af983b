#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>

namespace zerohop::server {

/// The server and the command see only the library's public headers.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char one) { return std::tolower(one); });
  return lower;
}

}  // namespace zerohop::server
