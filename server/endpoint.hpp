#pragma once

#include <string>
#include <string_view>

namespace zerohop::server {

/// Where to listen.
struct Endpoint {
  std::string host = "127.0.0.1";
  /// 0 takes any that is free.
  int port = 0;

  /// `HOST:PORT`, `[IPV6]:PORT`, or a port alone for loopback. Throws misconfig.option.
  static Endpoint parse(std::string_view text);

  bool is_loopback() const;
  /// How a program on this machine reaches it.
  Endpoint from_here() const;
  std::string text() const;
};

/// Whether it is an IPv4 or IPv6 address, and so needs no name server.
bool is_numeric(const std::string& host);

/// Throws misconfig.option unless the token is fit for use, or none is needed there.
void require_token(const std::string& token, const Endpoint& endpoint);

}  // namespace zerohop::server
