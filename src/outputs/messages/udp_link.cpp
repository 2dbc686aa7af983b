#include <cerrno>
#include <system_error>
#include <utility>

#include "core/udp_socket.hpp"
#include "outputs/messages/link.hpp"

namespace zerohop {
namespace {

/// A datagram for each message.
class UdpLink final : public MessageLink {
 public:
  explicit UdpLink(Address address) : address_(std::move(address)) {}

  void deliver(Outgoing& outgoing, const std::stop_token& stop) override {
    const UdpSocket socket(address_.host(), address_.port().value_or(0));
    outgoing.set_problem("");
    while (!stop.stop_requested()) {
      const std::optional<Letter> letter = outgoing.take();
      if (!letter) {
        outgoing.await(std::chrono::minutes(1), stop);
      } else if (const int error = socket.send(letter->text); error == 0) {
        outgoing.confirm(letter->number);
      } else if (error == EMSGSIZE) {
        outgoing.give_up(letter->number, "a message is larger than a datagram's 65,507 bytes");
      } else {
        throw unreachable(address_, std::generic_category().message(error));
      }
    }
  }

 private:
  Address address_;
};

}  // namespace

std::unique_ptr<MessageLink> make_udp_link(const Address& address) {
  return std::make_unique<UdpLink>(address);
}

}  // namespace zerohop
