#include "server/assets.hpp"

#include <map>

namespace zerohop::server {

std::optional<Asset> find_asset(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kFiles{
#include "assets.inc"
  };
  static const std::map<std::string_view, const char*> kTypes{
      {".css", "text/css; charset=utf-8"},
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".json", "application/json"},
      {".svg", "image/svg+xml"}};
  const auto file = kFiles.find(name);
  if (file == kFiles.end()) {
    return std::nullopt;
  }
  return Asset{file->second, kTypes.at(name.substr(name.rfind('.')))};
}

}  // namespace zerohop::server
