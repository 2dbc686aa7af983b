#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>

namespace zerohop::http {

inline constexpr int kOk = 200;

struct Request {
  std::string url;
  /// With one it is a POST.
  std::string content_type;
  std::string_view body;
  /// Sent as a bearer's, without any spaces or control characters.
  std::string token;
  /// How long the server may stay silent.
  int timeout_seconds = 0;
  std::stop_token stop;
};

struct Reply {
  /// Why the exchange did not end well, in libcurl's words; else empty.
  std::string failure;
  int status = 0;
  /// By lower-case name.
  std::map<std::string, std::string> headers;
  /// Where a redirect leads; else empty.
  std::string next_url;
  /// The start of the body, if the status is not kOk.
  std::string refusal;

  /// Empty if there is none.
  std::string header(const std::string& name) const;
};

/// Takes the next part of a successful answer's body, and the whole body's size or 0.
using BodySink = std::function<void(std::string_view part, std::int64_t total)>;

/// Follows no redirect, and with an empty sink asks for the headers alone. It throws what the sink
/// does, Cancelled after a stop, and resource.library if libcurl is missing.
Reply exchange(const Request& request, const BodySink& sink);

/// Such as "8.23.0".
std::string curl_version_number();

/// A URL up to its path, such as `https://huggingface.co`.
std::string_view origin_of(std::string_view url);
/// With its port, and without its user.
std::string host_of(std::string_view url);

}  // namespace zerohop::http
