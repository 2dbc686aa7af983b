#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

namespace zerohop::cli {

using Json = nlohmann::ordered_json;

/// As every command writes it. Bytes that are not UTF-8, as a path may have, become U+FFFD.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

inline Json or_null(const std::optional<double>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace zerohop::cli
