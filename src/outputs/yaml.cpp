#include "outputs/yaml.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace zerohop {
namespace {

/// JSON's quotes and escapes are YAML's too, but for the pairs that spell U+10000 and beyond.
std::string quoted_text(const Json& value) {
  const std::string json = value.dump(-1, ' ', true, Json::error_handler_t::replace);
  const auto unit_at = [&json](std::size_t escape) {
    return json[escape + 1] == 'u' ? std::stoi(json.substr(escape + 2, 4), nullptr, 16) : 0;
  };
  constexpr std::size_t kEscapeLength = 6;
  std::string text;
  for (std::size_t at = 0; at < json.size();) {
    const bool is_escape = json[at] == '\\';
    if (is_escape && (unit_at(at) & 0xFC00) == 0xD800) {
      const int bits = ((unit_at(at) & 0x3FF) << 10) | (unit_at(at + kEscapeLength) & 0x3FF);
      text += fmt::format("\\U{:08x}", 0x10000 + bits);
      at += 2 * kEscapeLength;
    } else {
      text.append(json, at, is_escape ? 2 : 1);
      at += is_escape ? 2 : 1;
    }
  }
  return text;
}

/// Of a scalar, an empty object or a list of scalars.
std::string inline_text(const Json& value) {
  if (value.is_array()) {
    std::vector<std::string> items(value.size());
    std::transform(value.begin(), value.end(), items.begin(), inline_text);
    return fmt::format("[{}]", fmt::join(items, ", "));
  }
  if (value.is_string()) {
    return quoted_text(value);
  }
  std::string text = value.dump();
  // YAML 1.1 reads 1e-05 as text.
  if (value.is_number_float() && text.find('.') == std::string::npos &&
      text.find('e') != std::string::npos) {
    text.insert(text.find('e'), ".0");
  }
  return text;
}

/// The first line begins with `lead`, and the others with as many spaces.
void add_object(std::string& text, const Json& object, std::string lead) {
  const std::string indent(lead.size(), ' ');
  for (const auto& [key, value] : object.items()) {
    text += std::exchange(lead, indent) + key + ":";
    if (value.is_object() && !value.empty()) {
      text += "\n";
      add_object(text, value, indent + "  ");
    } else if (value.is_array() && !value.empty() && value.front().is_object()) {
      text += "\n";
      for (const Json& item : value) {
        add_object(text, item, indent + "  - ");
      }
    } else {
      text += " " + inline_text(value) + "\n";
    }
  }
}

}  // namespace

std::string yaml_of(const Json& object) {
  std::string text;
  add_object(text, object, "");
  return text;
}

}  // namespace zerohop
