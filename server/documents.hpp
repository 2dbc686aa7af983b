#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "zerohop/live.hpp"
#include "zerohop/regions.hpp"

// Streams and regions as JSON, for requests and for the state file alike. The readers throw
// misconfig.request.

namespace zerohop::server {

using Json = nlohmann::ordered_json;

Json parse_json(std::string_view text);
/// Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& json);

LiveStream read_stream(const Json& json);
/// With its password.
Json write_stream(const LiveStream& stream);

/// Each region is given `stream`.
Regions read_regions(const Json& json, const std::string& stream);
/// Those that are for `stream`.
Json write_regions(const Regions& regions, const std::string& stream);

}  // namespace zerohop::server
