#include "core/text_rows.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "core/trimmed.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

constexpr double kLargestValue = 1e9;

/// Removes and returns what comes before the next of `separators`, and removes that too.
std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view part = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

// Commas come after the others, because beside those they are decimal marks.
char separator_in(std::string_view line) {
  for (const char separator : {';', '\t', '|', ','}) {
    if (trimmed(line).find(separator) != std::string_view::npos) {
      return separator;
    }
  }
  return ' ';
}

std::vector<std::string> split(std::string_view line) {
  const char separator = separator_in(line);
  std::vector<std::string> fields(1);
  bool in_quotes = false;
  for (const char character : line) {
    if (character == '"') {
      in_quotes = !in_quotes;
    } else if (character == separator && !in_quotes) {
      fields.emplace_back();
    } else {
      // In a comma-separated file a quoted comma may mark decimals or thousands, so it stays, and
      // the field is refused.
      fields.back() += character == ',' && separator != ',' ? '.' : character;
    }
  }
  for (std::string& field : fields) {
    field = std::string(trimmed(field));
  }
  if (separator == ' ') {
    std::erase(fields, "");
  }
  return fields;
}

}  // namespace

void for_each_row(std::string_view text, const std::string& source,
                  const std::function<void(const TextRow&)>& read) {
  if (text.find('\0') != std::string_view::npos) {
    throw Error("io.bad_text", fmt::format("'{}' is not UTF-8 text", source),
                "save it as UTF-8 or plain CSV");
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  const std::string_view line_end = text.find('\n') == std::string_view::npos ? "\r" : "\n";
  for (int number = 1; !text.empty(); ++number) {
    std::string_view line = take_until(text, line_end);
    std::vector<std::string> fields = split(take_until(line, "\r"));
    if (!std::ranges::all_of(fields, &std::string::empty) && !fields[0].starts_with('#')) {
      read({number, std::move(fields)});
    }
  }
}

std::optional<double> to_number(std::string_view text) {
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  double value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool valid = status == std::errc() && end == text.data() + text.size();
  return valid && std::abs(value) <= kLargestValue ? std::optional(value) : std::nullopt;
}

}  // namespace zerohop
