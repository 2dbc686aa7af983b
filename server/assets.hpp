#pragma once

#include <optional>
#include <string_view>

namespace zerohop::server {

struct Asset {
  std::string_view text;
  const char* type;
};

/// One of the page's files, or openapi.json.
std::optional<Asset> find_asset(std::string_view name);

}  // namespace zerohop::server
