#include "outputs/text.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace zerohop {
namespace {

constexpr std::string_view kReplacement = "\xEF\xBF\xBD";

/// The length of the UTF-8 character that `text` starts with, or 0 if it is malformed.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) {
    return 1;
  }
  const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC0 || lead > 0xF4 || text.size() < length) {
    return 0;
  }
  unsigned code = lead & (0x7F >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) {
      return 0;
    }
    code = (code << 6) | (next & 0x3F);
  }
  constexpr std::array<unsigned, 5> kSmallest{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= kSmallest[length] && code <= 0x10FFFF && !is_surrogate ? length : 0;
}

/// Appends `text` as valid UTF-8, and leaves each ASCII character to `append_ascii`.
template <class AppendAscii>
void append_characters(std::string& out, std::string_view text, const AppendAscii& append_ascii) {
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    if (length == 1) {
      append_ascii(text.front());
    } else {
      out += length == 0 ? kReplacement : text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
}

}  // namespace

void append_integer(std::string& out, long long value) {
  std::array<char, 24> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

void append_decimal(std::string& out, double value, int decimals) {
  constexpr double kLargest = 1e15;
  std::array<char, 40> digits{};
  const char* end =
      std::to_chars(digits.begin(), digits.end(), std::abs(value) < kLargest ? value : 0.0,
                    std::chars_format::fixed, decimals)
          .ptr;
  while (end[-1] == '0' && end[-2] != '.') {
    --end;
  }
  const std::string_view number(digits.data(), end);
  out += number == "-0.0" ? "0.0" : number;
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  append_characters(out, text, [&out](char character) {
    constexpr std::string_view kHex = "0123456789abcdef";
    if (character < ' ') {
      out += "\\u00";
      out += kHex[character >> 4];
      out += kHex[character & 0xF];
      return;
    }
    if (character == '"' || character == '\\') {
      out += '\\';
    }
    out += character;
  });
  out += '"';
}

void append_csv_field(std::string& out, std::string_view text) {
  // Some spreadsheets split at semicolons and tabs too.
  const bool quoted = text.find_first_of(",;\t\"\r\n") != std::string_view::npos;
  out += quoted ? "\"" : "";
  out += text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  append_characters(out, text,
                    [&out](char character) { out.append(character == '"' ? 2 : 1, character); });
  out += quoted ? "\"" : "";
}

}  // namespace zerohop
