#include "outputs/messages/courier.hpp"

#include <fmt/format.h>

#include "core/back_off.hpp"

namespace zerohop {
namespace {

std::unique_ptr<MessageLink> link_for(const Address& address) {
  if (address.scheme == "udp") {
    return make_udp_link(address);
  }
  return address.scheme == "kafka" ? make_kafka_link(address) : make_mqtt_link(address);
}

}  // namespace

void check_message_address(const Address& address) {
  const std::string& scheme = address.scheme;
  if (scheme != "udp" && scheme != "mqtt" && scheme != "mqtts" && scheme != "kafka") {
    throw address.error("is no place for messages", "use udp://, mqtt://, mqtts:// or kafka://");
  }
  if (scheme == "udp" && !address.port()) {
    throw address.error("has no port", "write it as udp://host:port");
  }
}

Error unreachable(const Address& address, std::string_view reason) {
  return {"io.network", fmt::format("cannot send to '{}' ({})", address.shown(), reason),
          "check the address, and that the receiver runs"};
}

Courier::Courier(const Address& address, std::size_t most_bytes)
    : outgoing_(address.shown(), most_bytes),
      link_(link_for(address)),
      thread_([this](const std::stop_token& stop) { keep_delivering(stop); }) {}

void Courier::keep_delivering(const std::stop_token& stop) {
  BackOff back_off;
  do {
    try {
      link_->deliver(outgoing_, stop);
    } catch (const std::exception& error) {
      if (outgoing_.stats().is_connected) {
        back_off.reset();
      }
      outgoing_.set_problem(error.what());
      outgoing_.take_back();
    }
  } while (back_off.pause(stop));
}

void Courier::finish(std::chrono::steady_clock::time_point deadline) {
  outgoing_.await_empty(deadline);
  thread_.request_stop();
  thread_.join();
  outgoing_.abandon();
}

}  // namespace zerohop
