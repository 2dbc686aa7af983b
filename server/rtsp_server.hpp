#pragma once

#include <future>
#include <string>
#include <thread>

#include "server/endpoint.hpp"
#include "zerohop/detail/child_process.hpp"

namespace zerohop::server {

struct RtspOptions {
  Endpoint listen{.port = 8554};
  /// Readers give it as the password of the user "zerohop". Empty lets anyone read who can connect.
  std::string token;
  /// Only this program may publish.
  std::string publisher_password = detail::random_secret();

  /// For nodes::PublishVideo.
  std::string publishing_address() const;
};

/// A MediaMTX process that serves RTSP over TCP, and nothing else. It is started again if it dies,
/// and ends with this object or with this program.
class RtspServer {
 public:
  /// Returns once it listens.
  explicit RtspServer(RtspOptions options);

 private:
  void supervise(const std::stop_token& stop);

  RtspOptions options_;
  std::promise<void> first_start_;
  std::jthread thread_;
};

}  // namespace zerohop::server
