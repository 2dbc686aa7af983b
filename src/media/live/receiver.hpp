#pragma once

#include <exception>
#include <memory>
#include <thread>

#include "media/live/backlog.hpp"
#include "media/live/feed.hpp"
#include "media/live/live_reader.hpp"
#include "media/live/pacer.hpp"
#include "media/live/packet_clock.hpp"
#include "media/live/packet_log.hpp"

namespace zerohop {

/// Keeps one source connected, and takes its packets as they come. It has a thread of its own, so
/// that a slow decoder leaves nothing in the socket.
class Receiver {
 public:
  Receiver(LiveSource source, LiveHost& host);

  const Stream& describe() const { return stream_; }
  void start();
  Backlog& backlog() { return backlog_; }
  /// Once the backlog has ended: throws what ended it early, if anything did.
  void throw_if_failed() const;

 private:
  void keep_connected(const std::stop_token& stop);
  /// Each is false once the stream has ended for good.
  bool try_connection(const std::stop_token& stop);
  bool receive_all(const std::stop_token& stop);
  void deliver(AVPacket& packet, const std::stop_token& stop);
  /// Gives when the frame counts as having come. Only a paced one waits.
  Arrival await_turn(const Arrival& actual, const std::stop_token& stop);
  void open_feed(const std::stop_token& stop);
  bool is_worth_retrying(const Error& error) const;
  void note_loss(const std::string& problem);

  LiveSource source_;
  LiveHost& host_;
  Stream stream_;
  Backlog backlog_;
  std::unique_ptr<Feed> feed_;
  PacketClock clock_;
  std::optional<Pacer> pacer_;
  std::chrono::steady_clock::time_point last_received_;
  std::chrono::steady_clock::time_point last_turn_;
  bool has_begun_ = false;
  bool was_live_ = false;
  BackOff back_off_;
  /// Cameras lock an account that keeps trying a wrong password.
  BackOff after_refusal_{20, 60};
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace zerohop
