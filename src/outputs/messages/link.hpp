#pragma once

#include <memory>
#include <stop_token>

#include "core/address.hpp"
#include "outputs/messages/outgoing.hpp"

namespace zerohop {

/// One way to send messages. Making one checks its address and loads its library, and connects to
/// nothing.
class MessageLink {
 public:
  virtual ~MessageLink() = default;

  /// Connects, and sends what is posted until `stop`. It throws when the connection is lost.
  virtual void deliver(Outgoing& outgoing, const std::stop_token& stop) = 0;
};

std::unique_ptr<MessageLink> make_udp_link(const Address& address);
std::unique_ptr<MessageLink> make_mqtt_link(const Address& address);
std::unique_ptr<MessageLink> make_kafka_link(const Address& address);

/// The io.network error for a receiver that is out of reach.
Error unreachable(const Address& address, std::string_view reason);

}  // namespace zerohop
