#include "model/hub/http.hpp"

#include <optional>

#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop::hub {
namespace {

using http::BodySink;

constexpr int kMostRedirects = 10;

Error network_error(std::string_view url, std::string_view what) {
  return {"io.network", fmt::format("the download from {} failed ({})", http::host_of(url), what),
          "check the connection, and any proxy or HF_ENDPOINT, and try again"};
}

bool is_secure(std::string_view url) {
  return url.starts_with("https://");
}

bool is_web(std::string_view url) {
  return is_secure(url) || url.starts_with("http://");
}

Response follow(const Environment& environment, const std::string& path, const BodySink& sink,
                const std::optional<std::string>& last_header) {
  if (!is_web(environment.endpoint)) {
    throw Error("misconfig.option", "HF_ENDPOINT is no web address", "begin it with https://");
  }
  std::string url = environment.endpoint + path;
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    const bool is_endpoint = http::origin_of(url) == http::origin_of(environment.endpoint);
    const http::Request request{.url = url,
                                .token = is_endpoint ? environment.token : "",
                                .timeout_seconds = environment.timeout_seconds};
    Response response{http::exchange(request, sink), http::host_of(url)};
    if (!response.failure.empty()) {
      throw network_error(url, response.failure);
    }
    const std::string& next = response.next_url;
    if (next.empty() || (last_header && response.headers.contains(*last_header))) {
      return response;
    }
    if (is_secure(url) ? !is_secure(next) : !is_web(next)) {
      throw network_error(url, "it redirects to a protocol that is less safe");
    }
    url = next;
  }
  throw network_error(url, "it redirects too often");
}

}  // namespace

Response http_get(const Environment& environment, const std::string& path, const BodySink& sink) {
  return follow(environment, path, sink, std::nullopt);
}

Response http_head(const Environment& environment, const std::string& path,
                   const std::string& wanted) {
  return follow(environment, path, {}, wanted);
}

}  // namespace zerohop::hub
