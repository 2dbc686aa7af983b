#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "outputs/text.hpp"

namespace zerohop {

/// Appends the members of one JSON object, after its first.
class Members {
 public:
  explicit Members(std::string& out) : out_(out) {}

  std::string& key(std::string_view name) { return out_.append(",\"").append(name).append("\":"); }
  void text(std::string_view name, std::string_view value) { append_json_string(key(name), value); }
  void flag(std::string_view name, bool value) { key(name) += value ? "true" : "false"; }
  void text_or_null(std::string_view name, std::string_view value) {
    value.empty() ? void(key(name) += "null") : text(name, value);
  }
  void whole(std::string_view name, long long value) { append_integer(key(name), value); }
  void real(std::string_view name, double value, int decimals) {
    append_decimal(key(name), value, decimals);
  }

  /// `append(item)` appends one.
  template <class Items, class Append>
  void list(std::string_view name, const Items& items, const Append& append) {
    key(name) += '[';
    const char* separator = "";
    for (const auto& item : items) {
      out_ += std::exchange(separator, ",");
      append(item);
    }
    out_ += ']';
  }

 private:
  std::string& out_;
};

}  // namespace zerohop
