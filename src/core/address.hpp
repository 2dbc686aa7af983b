#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "zerohop/error.hpp"

namespace zerohop {

/// A URL as people write it. Its password may hold `@`, `#`, `/` and `?`, plain or percent-encoded.
struct Address {
  /// In lower case.
  std::string scheme;
  /// Both decoded.
  std::string user;
  std::string password;
  /// Such as `camera:554` or `[::1]`, and for Kafka a list of those.
  std::string authority;
  /// From its slash on, and without the query, which starts after the `?`. Both are as written.
  std::string path;
  std::string query;

  /// Empty unless the text starts with letters and `://`.
  static std::string scheme_of(std::string_view text);
  /// Throws misconfig.address.
  static Address parse(std::string_view text);

  /// Without an IPv6 address's brackets.
  std::string host() const;
  /// Throws misconfig.address if it is no number from 1 to 65535.
  std::optional<int> port() const;

  /// Strictly encoded, and with the password: for a library, and for nothing that people read.
  std::string secret_text() const;
  std::string shown() const;
  Error error(const std::string& fault, const std::string& remedy) const;
};

std::string percent_decoded(std::string_view text);

/// A name as one part of a URL's path or of a topic. Each byte other than a letter, a digit, `-`,
/// `_` or a dot after the first becomes `~XX`, which every server takes.
std::string path_part_for(std::string_view name);

}  // namespace zerohop
