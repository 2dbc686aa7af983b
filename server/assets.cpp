#include "server/assets.hpp"

#include <map>

namespace zerohop::server {

std::optional<Asset> find_asset(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files{
#include "assets.inc"
  };
  static const std::map<std::string_view, const char*> types{
      {".css", "text/css; charset=utf-8"},
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".json", "application/json"},
      {".svg", "image/svg+xml"}};
  const auto file = files.find(name);
  if (file == files.end()) {
    return std::nullopt;
  }
  return Asset{file->second, types.at(name.substr(name.rfind('.')))};
}

}  // namespace zerohop::server
