#include "server/endpoint.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <arpa/inet.h>
#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop::server {

Endpoint Endpoint::parse(std::string_view text) {
  constexpr int kHighestPort = 65535;
  Endpoint endpoint{.port = -1};
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos) {
    const std::string_view host = text.substr(0, colon);
    const bool has_brackets = host.starts_with('[') && host.ends_with(']');
    endpoint.host = has_brackets ? host.substr(1, host.size() - 2) : host;
  }
  const std::string_view digits = text.substr(colon + 1);
  const char* const end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), digits.data() + digits.size(), endpoint.port).ptr != end ||
      endpoint.port < 0 || endpoint.port > kHighestPort || endpoint.host.empty()) {
    throw Error("misconfig.option", fmt::format("'{}' is no place to listen", text),
                "write it as 127.0.0.1:8080, or 0.0.0.0:8080 for all addresses");
  }
  return endpoint;
}

bool is_numeric(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

bool Endpoint::is_loopback() const {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_numeric(host));
}

Endpoint Endpoint::from_here() const {
  if (host == "::") {
    return {"::1", port};
  }
  return {host == "0.0.0.0" ? "127.0.0.1" : host, port};
}

std::string Endpoint::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

void require_token(const std::string& token, const Endpoint& endpoint) {
  constexpr std::size_t kShortest = 16;
  // MediaMTX takes few others in a password.
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  if (token.empty() && !endpoint.is_loopback()) {
    throw Error("misconfig.option",
                fmt::format("other machines can reach {}, and there is no token", endpoint.text()),
                "set ZEROHOP_TOKEN, such as to the output of openssl rand -hex 16");
  }
  if (!token.empty() && (token.size() < kShortest || !std::ranges::all_of(token, is_allowed))) {
    throw Error("misconfig.option", "the token is too short, or has other characters than it may",
                fmt::format("use at least {} letters, digits, - _ or .", kShortest));
  }
}

}  // namespace zerohop::server
