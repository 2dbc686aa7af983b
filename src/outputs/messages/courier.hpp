#pragma once

#include <memory>
#include <thread>

#include "outputs/messages/link.hpp"

namespace zerohop {

/// Throws misconfig.address unless messages can be sent there.
void check_message_address(const Address& address);

/// Takes messages to one receiver, on a thread of its own, and connects again when it must.
class Courier {
 public:
  Courier(const Address& address, std::size_t most_bytes);

  Outgoing& outgoing() { return outgoing_; }
  const Outgoing& outgoing() const { return outgoing_; }
  /// It goes on until then at most. What is left is lost.
  void finish(std::chrono::steady_clock::time_point deadline);

 private:
  void keep_delivering(const std::stop_token& stop);

  Outgoing outgoing_;
  std::unique_ptr<MessageLink> link_;
  std::jthread thread_;
};

}  // namespace zerohop
