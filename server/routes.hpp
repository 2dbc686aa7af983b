#pragma once

#include <memory>

#include "server/station.hpp"

namespace zerohop::server {

/// Answers HTTP for a station, on threads of its own, until it is destroyed.
class HttpFront {
 public:
  /// Throws resource.port.
  explicit HttpFront(Station& station);
  ~HttpFront();

  int port() const;

 private:
  class Routes;
  std::unique_ptr<Routes> routes_;
};

}  // namespace zerohop::server
