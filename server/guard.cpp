#include "server/guard.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include <fmt/format.h>
#include <unistd.h>

#include "server/lower_case.hpp"
#include "zerohop/live.hpp"

namespace zerohop::server {
namespace {

namespace fs = std::filesystem;

constexpr int kUnauthorized = 401;
constexpr int kForbidden = 403;

/// How long it takes tells nothing of where they differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
  std::size_t difference = given.size() ^ secret.size();
  for (std::size_t index = 0; index < given.size(); ++index) {
    difference |= static_cast<unsigned char>(given[index] ^ secret[index % secret.size()]);
  }
  return difference == 0;
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

Guard::Guard(const Options& options)
    : token_(options.token),
      is_loopback_(options.listen.is_loopback()),
      hosts_{"localhost", lower_case(options.listen.host)} {
  require_token(token_, options.listen);
  for (const std::string& host : options.hosts) {
    hosts_.insert(lower_case(host));
  }
  if (std::array<char, HOST_NAME_MAX + 1> own{};
      !is_loopback_ && gethostname(own.data(), HOST_NAME_MAX) == 0) {
    hosts_.insert(lower_case(own.data()));
  }
  for (const fs::path& root : options.media_roots) {
    std::error_code failure;
    if (!fs::is_directory(roots_.emplace_back(fs::canonical(root, failure)), failure)) {
      throw Error("io.not_found", fmt::format("the media root '{}' is no folder", root.string()),
                  "name one that exists");
    }
  }
}

// A page from elsewhere reaches this server by having its own name resolve to it. It then still
// sends that name, so a number is safe.
bool Guard::is_own_host(const std::string& header) const {
  const std::string host =
      lower_case(header.starts_with('[') ? header.substr(1, header.find(']') - 1)
                                         : header.substr(0, header.find(':')));
  return hosts_.contains(host) || (is_loopback_ ? Endpoint{host}.is_loopback() : is_numeric(host));
}

void Guard::check_sender(const Request& request) const {
  if (!is_own_host(request.host)) {
    throw Refusal(kForbidden, {"io.denied", "the request is for another host",
                               "use the server's address, or start it with --allow-host NAME"});
  }
  const std::string origin = lower_case(request.origin.value_or(""));
  const std::string host = lower_case(request.host);
  const bool is_foreign =
      (request.origin && origin != "http://" + host && origin != "https://" + host) ||
      request.fetch_site == "cross-site" || request.fetch_site == "same-site";
  if (request.writes && is_foreign) {
    throw Refusal(kForbidden, {"io.denied", "another site's page may change nothing here",
                               "use the server's own page, or a program"});
  }
}

void Guard::check_token(const Request& request) const {
  constexpr std::string_view kScheme = "bearer ";
  const std::string& header = request.authorization;
  if (!token_.empty() && !(lower_case(header).starts_with(kScheme) &&
                           is_same_secret(header.substr(kScheme.size()), token_))) {
    throw Refusal(kUnauthorized, {"io.denied", "the token is missing or wrong",
                                  "send it as Authorization: Bearer TOKEN"});
  }
}

std::string Guard::checked_source(const std::string& source) const {
  if (is_network_source(source)) {
    return source;
  }
  const std::optional<std::string> device = camera_device(source);
  for (const fs::path& root : roots_) {
    std::error_code failure;
    const fs::path path = fs::canonical(root / device.value_or(source), failure);
    const auto holds_it = [&](const fs::path& folder) { return lies_in(path, folder); };
    // A folder's images might be links to anywhere, and a pipe would hold the request up.
    if (!failure && std::ranges::any_of(roots_, holds_it) &&
        (device || fs::is_regular_file(path, failure))) {
      return device.value_or(path);
    }
  }
  // One answer for all, so that it tells nothing of the files elsewhere.
  throw Refusal(
      kForbidden,
      {"io.denied",
       fmt::format("'{}' is neither a camera's address nor a file in a media root", source),
       "give an rtsp:// or http:// address, or start the server with --media-root DIR"});
}

}  // namespace zerohop::server
