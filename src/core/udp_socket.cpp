#include "core/udp_socket.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/format.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/scope_exit.hpp"
#include "zerohop/error.hpp"

namespace zerohop {

UdpSocket::UdpSocket(const std::string& host, int port) {
  const auto failure = [&](const std::string& reason) {
    return Error("io.network", fmt::format("cannot reach {} ({})", host, reason),
                 "check the address and the network");
  };
  const addrinfo wanted{.ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (const int status = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found)) {
    throw failure(gai_strerror(status));
  }
  const ScopeExit freer([found] { freeaddrinfo(found); });
  // Nothing tells which of a name's addresses is listened on, and most listeners are IPv4.
  const addrinfo* chosen = found;
  while (chosen->ai_family != AF_INET && chosen->ai_next != nullptr) {
    chosen = chosen->ai_next;
  }
  descriptor_ = socket(chosen->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (descriptor_ < 0 || connect(descriptor_, chosen->ai_addr, chosen->ai_addrlen) != 0) {
    const std::string reason = std::generic_category().message(errno);
    close(descriptor_);
    throw failure(reason);
  }
}

UdpSocket::~UdpSocket() {
  close(descriptor_);
}

int UdpSocket::send(std::string_view datagram) const {
  // A refusal concerns an earlier datagram, and keeps this one from being sent.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (::send(descriptor_, datagram.data(), datagram.size(), 0) >= 0) {
      return 0;
    }
    if (errno != ECONNREFUSED && errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace zerohop
