#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/options.hpp"
#include "zerohop/error.hpp"

namespace zerohop::server {

/// An answer other than success.
class Refusal : public Error {
 public:
  Refusal(int status, const Error& error) : Error(error), status_(status) {}

  /// HTTP's.
  int status() const { return status_; }

 private:
  int status_;
};

/// Decides which requests are answered, and which files they may name. Its checks throw Refusals.
class Guard {
 public:
  /// Each is empty where the request has no such header.
  struct Request {
    bool writes = false;
    std::string host;
    std::optional<std::string> origin;
    std::string fetch_site;
    std::string authorization;
  };

  explicit Guard(const Options& options);

  /// That it is meant for this server, and not sent by another site's page.
  void check_sender(const Request& request) const;
  void check_token(const Request& request) const;
  /// An address as it is, or a file's real path.
  std::string checked_source(const std::string& source) const;

 private:
  bool is_own_host(const std::string& header) const;

  std::string token_;
  bool is_loopback_;
  std::set<std::string> hosts_;
  std::vector<std::filesystem::path> roots_;
};

}  // namespace zerohop::server
