#pragma once

#include <string>

#include "core/http.hpp"
#include "model/hub/environment.hpp"

namespace zerohop::hub {

struct Response : http::Reply {
  /// The server that gave it. Messages show no more of a URL, since the rest may hold secrets.
  std::string host;
};

// These ask the endpoint for `path`, and follow redirects. The token goes to the endpoint's own
// scheme, host and port alone. They throw io.network.

/// Also throws what `sink` throws.
Response http_get(const Environment& environment, const std::string& path,
                  const http::BodySink& sink);
/// Stops early at a redirect that has the header `wanted`.
Response http_head(const Environment& environment, const std::string& path,
                   const std::string& wanted);

}  // namespace zerohop::hub
