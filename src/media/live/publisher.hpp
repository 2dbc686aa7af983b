#pragma once

#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <thread>

#include "core/address.hpp"
#include "core/back_off.hpp"
#include "media/live/packet_log.hpp"
#include "zerohop/stats.hpp"

namespace zerohop {

/// Sends a log's packets to an RTSP server or an RTP receiver, on a thread of its own. After a
/// failure it connects again, and goes on from the latest keyframe.
class Publisher {
 public:
  Publisher(Address address, std::filesystem::path sdp, std::shared_ptr<const PacketLog> log);

  /// Waits, until then at most, for it to reach the end of a closed log. It then stops.
  void finish(std::chrono::steady_clock::time_point deadline);
  DeliveryStats stats() const;

 private:
  void keep_publishing(const std::stop_token& stop);
  /// Returns at the log's end, and where its track changes.
  void publish_session(const std::stop_token& stop);
  std::optional<CodedFrame> next(const std::stop_token& stop);

  Address address_;
  std::filesystem::path sdp_;
  std::shared_ptr<const PacketLog> log_;
  PacketLog::Place place_ = 0;
  BackOff back_off_;

  mutable std::mutex mutex_;
  std::condition_variable ended_;
  DeliveryStats stats_;
  bool has_ended_ = false;
  std::jthread thread_;
};

}  // namespace zerohop
