#pragma once

#include <string>
#include <string_view>

namespace zerohop {

/// Sends datagrams to one place.
class UdpSocket {
 public:
  /// It looks the host up, which may take seconds. Throws io.network.
  UdpSocket(const std::string& host, int port);
  ~UdpSocket();
  UdpSocket(const UdpSocket&) = delete;
  UdpSocket& operator=(const UdpSocket&) = delete;

  /// Gives 0, or an `errno`. That nobody listens is no error.
  int send(std::string_view datagram) const;

 private:
  int descriptor_ = -1;
};

}  // namespace zerohop
