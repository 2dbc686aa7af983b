#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "model/hub/environment.hpp"

namespace zerohop::hub {

inline constexpr int kStatusOk = 200;

struct Response {
  int status = 0;
  /// The server that gave it. Messages show no more of a URL, since the rest may hold secrets.
  std::string host;
  /// By lower-case name.
  std::map<std::string, std::string> headers;

  /// Empty if there is none.
  std::string header(const std::string& name) const;
};

/// Takes the next part of a successful answer's body, and the whole body's size or 0.
using BodySink = std::function<void(std::string_view part, std::int64_t total)>;

/// Such as "8.23.0". Throws resource.library if libcurl is missing.
std::string curl_version_number();

// These ask the endpoint for `path`, and follow redirects. The token goes to the endpoint's own
// scheme, host and port alone. They throw io.network, and load libcurl if nothing has yet.

/// Also throws what `sink` throws.
Response http_get(const Environment& environment, const std::string& path, const BodySink& sink);
/// Stops early at a redirect that has the header `wanted`.
Response http_head(const Environment& environment, const std::string& path,
                   const std::string& wanted);

}  // namespace zerohop::hub
