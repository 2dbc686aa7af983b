#include "core/address.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include "core/lower_case.hpp"
#include "core/trimmed.hpp"
#include "zerohop/live.hpp"

namespace zerohop {
namespace {

constexpr std::string_view kAfterScheme = "://";
constexpr std::string_view kGstreamer = "gst:";
constexpr std::string_view kHidden = "***";
constexpr std::size_t kNowhere = std::string_view::npos;

bool is_letter(char letter) {
  return std::isalpha(static_cast<unsigned char>(letter)) != 0;
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == kNowhere;
}

std::string escaped(std::string_view text, char mark) {
  std::string out;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = std::isalnum(byte) != 0 || letter == '-' || letter == '_' ||
                          (letter == '.' && !out.empty());
    out += is_plain ? std::string(1, letter) : fmt::format("{}{:02X}", mark, byte);
  }
  return out;
}

/// Whether what comes before the first slash is plainly a host and a port, and not a user and the
/// start of a password.
bool is_host_and_port(std::string_view start) {
  const std::size_t colon = start.rfind(':');
  const std::string_view host = start.substr(0, colon);
  return start.find('@') == kNowhere && (colon == kNowhere || host.starts_with('[') ||
                                         (is_number(start.substr(colon + 1)) &&
                                          (host == "localhost" || host.find('.') != kNowhere)));
}

/// Where the first secret value starts, as in `/user=a&password=b`. Cameras and services put them
/// in the path and in the query.
std::size_t find_secret_value(std::string_view text) {
  constexpr std::array<std::string_view, 11> kSecrets{"pass",  "passwd",    "password", "pwd",
                                                      "token", "secret",    "key",      "auth",
                                                      "sig",   "signature", "jwt"};
  for (std::size_t equals = text.find('='); equals != kNowhere;
       equals = text.find('=', equals + 1)) {
    const std::string key = lower_case(text.substr(0, equals));
    if (std::ranges::any_of(kSecrets, [&](auto secret) { return key.ends_with(secret); })) {
      return equals + 1;
    }
  }
  return kNowhere;
}

std::string without_secret_values(std::string_view text) {
  std::string out;
  for (std::size_t value = find_secret_value(text); value != kNowhere;
       value = find_secret_value(text)) {
    out.append(text.substr(0, value)).append(kHidden);
    text.remove_prefix(std::min(text.find('&', value), text.size()));
  }
  return out.append(text);
}

/// What follows the scheme, cut before a secret value that plainly comes after the host. An `@` in
/// such a value ends no password.
std::string_view before_secret_values(std::string_view rest) {
  const std::string_view before = rest.substr(0, find_secret_value(rest));
  const std::string_view from_host = before.substr(before.rfind('@') + 1);
  const std::size_t end = from_host.find_first_of("/?");
  const std::string_view authority = from_host.substr(0, end);
  const std::size_t colon = authority.rfind(':');
  const bool has_host =
      colon == kNowhere || authority.ends_with(']') || is_number(authority.substr(colon + 1));
  return end != kNowhere && has_host ? before : rest;
}

/// The place of the `@` that ends the user and the password, in what follows the scheme.
std::size_t end_of_credentials(std::string_view rest) {
  rest = before_secret_values(rest);
  const std::string_view start = rest.substr(0, rest.find('/'));
  if (is_host_and_port(start)) {
    return kNowhere;
  }
  const bool has_password = start.find(':') < start.rfind('@');
  return has_password ? rest.rfind('@') : start.rfind('@');
}

/// Where a password starts and ends in what follows a scheme, up to the end of the whole text. A
/// password may hold anything, so this takes more where it cannot tell.
std::pair<std::size_t, std::size_t> find_password(std::string_view rest) {
  const std::size_t at = before_secret_values(rest).rfind('@');
  const std::size_t colon = rest.find(':');
  if (colon == kNowhere || colon > std::min(at, rest.find_first_of("/ ")) ||
      rest.starts_with('[')) {
    return {};
  }
  if (at != kNowhere) {
    return {colon + 1, at};
  }
  // What is no port may be a password whose host was forgotten.
  const std::size_t end = std::min(rest.find_first_of("/?, '", colon), rest.size());
  return {colon + 1, is_number(rest.substr(colon + 1, 1)) ? colon + 1 : end};
}

/// Calls `take(rest, out)` after each scheme, and goes on as many bytes later as that returns.
template <class Take>
std::string rewrite_addresses(std::string_view text, const Take& take) {
  std::string out;
  for (std::size_t found = text.find(kAfterScheme); found != kNowhere;
       found = text.find(kAfterScheme)) {
    out += text.substr(0, found + kAfterScheme.size());
    text.remove_prefix(found + kAfterScheme.size());
    text.remove_prefix(take(text, out));
  }
  return out.append(text);
}

/// GStreamer's elements take theirs as properties, such as `user-pw=x` or `password="x y"`.
std::string without_secret_properties(std::string_view text) {
  constexpr std::array<std::string_view, 5> kSecrets{"-pw", "password", "passphrase", "-key",
                                                     "token"};
  std::string out;
  for (std::size_t equals = 0; (equals = text.find('=')) != kNowhere;) {
    const std::string_view name = trimmed(text.substr(0, equals));
    const bool is_secret =
        std::ranges::any_of(kSecrets, [&](auto one) { return name.ends_with(one); });
    const std::size_t value = std::min(text.find_first_not_of(' ', equals + 1), text.size());
    out += text.substr(0, value);
    text.remove_prefix(value);
    if (is_secret && !text.empty() && !text.starts_with(kHidden)) {
      const bool is_quoted = text.front() == '"' || text.front() == '\'';
      const std::size_t end = std::min(text.find(is_quoted ? text.front() : ' ', 1), text.size());
      out += kHidden;
      text.remove_prefix(std::min(end + (is_quoted ? 1 : 0), text.size()));
    }
  }
  return out.append(text);
}

}  // namespace

std::string without_passwords(std::string_view text) {
  const auto hide_password = [](std::string_view rest, std::string& out) {
    const auto [start, end] = find_password(rest);
    out.append(rest.substr(0, start)).append(end > start ? kHidden : "");
    return end;
  };
  const auto hide_values = [](std::string_view rest, std::string& out) {
    // A message closes its quotes before a space, and a value may hold quotes of its own.
    std::string_view address = rest.substr(0, rest.find_first_of(" \t\n"));
    address = address.substr(0, address.find_last_not_of("'\",:;)") + 1);
    out += without_secret_values(address);
    return address.size();
  };
  const std::string hidden = rewrite_addresses(rewrite_addresses(text, hide_password), hide_values);
  return text.find(kGstreamer) != kNowhere ? without_secret_properties(hidden) : hidden;
}

bool is_network_source(std::string_view source) {
  const std::string scheme = Address::scheme_of(source);
  return scheme == "rtsp" || scheme == "rtsps" || scheme == "http" || scheme == "https";
}

std::optional<std::string> camera_device(std::string_view source) {
  constexpr std::string_view kDevices = "/dev/video";
  if (std::error_code ignored; is_number(source) && !std::filesystem::exists(source, ignored)) {
    return std::string(kDevices).append(source);
  }
  const bool is_device = source.starts_with(kDevices) || source.starts_with("/dev/v4l/");
  return is_device ? std::optional<std::string>(source) : std::nullopt;
}

std::optional<std::string> gstreamer_launch(std::string_view name) {
  std::error_code ignored;
  const bool is_one = name.starts_with(kGstreamer) && !std::filesystem::exists(name, ignored);
  return is_one ? std::optional<std::string>(name.substr(kGstreamer.size())) : std::nullopt;
}

bool is_camera(std::string_view source) {
  return is_network_source(source) || camera_device(source) || gstreamer_launch(source);
}

std::string Address::scheme_of(std::string_view text) {
  const std::size_t end = text.find(kAfterScheme);
  const bool has_one = end != kNowhere && std::ranges::all_of(text.substr(0, end), is_letter);
  return has_one ? lower_case(text.substr(0, end)) : "";
}

Address Address::parse(std::string_view text) {
  Address address{.scheme = scheme_of(text)};
  if (address.scheme.empty()) {
    throw Error("misconfig.address", fmt::format("'{}' is no address", without_passwords(text)),
                "write it as scheme://host:port/path");
  }
  std::string_view rest = text.substr(address.scheme.size() + kAfterScheme.size());
  if (const std::size_t at = end_of_credentials(rest); at != kNowhere) {
    const std::size_t colon = std::min(rest.find(':'), at);
    address.user = percent_decoded(rest.substr(0, colon));
    address.password = colon < at ? percent_decoded(rest.substr(colon + 1, at - colon - 1)) : "";
    rest.remove_prefix(at + 1);
  }
  if (const std::size_t mark = rest.find('?'); mark != kNowhere) {
    address.query = rest.substr(mark + 1);
    rest = rest.substr(0, mark);
  }
  address.authority = rest.substr(0, rest.find('/'));
  address.path = rest.substr(address.authority.size());

  if (std::ranges::any_of(text, [](unsigned char one) { return std::iscntrl(one) != 0; })) {
    throw address.error("holds a control character", "leave it out");
  }
  if (address.host().empty()) {
    throw address.error("names no host", "write it as scheme://host:port/path");
  }
  if (address.password == kHidden || rest.find("=***") != kNowhere ||
      address.query.find("=***") != kNowhere) {
    throw address.error("has *** where its password was left out", "write the password in");
  }
  address.port();
  return address;
}

std::string Address::host() const {
  if (authority.starts_with('[')) {
    return authority.substr(1, authority.find(']') - 1);
  }
  return authority.substr(0, authority.find_first_of(":,"));
}

std::optional<int> Address::port() const {
  constexpr int kHighest = 65535;
  const std::string_view first = std::string_view(authority).substr(0, authority.find(','));
  const std::size_t colon = first.find(':', first.starts_with('[') ? first.find(']') : 0);
  if (colon == kNowhere) {
    return std::nullopt;
  }
  const std::string_view digits = first.substr(colon + 1);
  int number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (!is_number(digits) || number < 1 || number > kHighest) {
    // What stands there may be a password whose `@` was forgotten.
    throw Error(
        "misconfig.address",
        fmt::format("the port of '{}://{}' is no number from 1 to {}", scheme, host(), kHighest),
        "write it as scheme://user:password@host:port/path");
  }
  return number;
}

std::string Address::secret_text() const {
  std::string credentials = escaped(user, '%');
  credentials += password.empty() ? "" : ":" + escaped(password, '%');
  return fmt::format("{}://{}{}{}{}{}{}", scheme, credentials, credentials.empty() ? "" : "@",
                     authority, path, query.empty() ? "" : "?", query);
}

std::string Address::shown() const {
  return without_passwords(secret_text());
}

Error Address::error(const std::string& fault, const std::string& remedy) const {
  return {"misconfig.address", fmt::format("'{}' {}", shown(), fault), remedy};
}

std::string percent_decoded(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    unsigned byte = 0;
    const bool is_escape =
        text.size() >= 3 && text[0] == '%' &&
        std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    out += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return out;
}

std::string path_part_for(std::string_view name) {
  return escaped(name, '~');
}

}  // namespace zerohop
