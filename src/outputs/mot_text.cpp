#include "outputs/mot_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop {
namespace {

enum Column { Frame, Id, Left, Top, Width, Height, Score, Count };

constexpr std::array<std::string_view, Count> kColumnNames{"frame", "id",     "left", "top",
                                                           "width", "height", "score"};
// Every frame up to the last is tracked, so a wild number would run for hours.
constexpr double kLastFrame = 1e7;
constexpr double kLargestValue = 1e9;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kPadding = " \t";
  text.remove_prefix(std::min(text.find_first_not_of(kPadding), text.size()));
  return text.substr(0, text.find_last_not_of(kPadding) + 1);
}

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

std::optional<double> to_number(std::string_view text) {
  text.remove_prefix(text.starts_with('+') ? 1 : 0);
  double value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool valid = status == std::errc() && end == text.data() + text.size();
  return valid && std::abs(value) <= kLargestValue ? std::optional(value) : std::nullopt;
}

class Parser {
 public:
  explicit Parser(const std::string& source) : source_(source) {}

  std::vector<MotRow> parse(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) {
      throw Error("io.bad_text", fmt::format("'{}' is not UTF-8 text", source_),
                  "save it as UTF-8 or plain CSV");
    }
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    const std::string_view line_end = text.find('\n') == std::string_view::npos ? "\r" : "\n";
    for (line_ = 1; !text.empty(); ++line_) {
      std::string_view line = take_until(text, line_end);
      read_line(take_until(line, "\r"));
    }
    if (rows_.empty() && headings_ > 0) {
      throw bad_text(fmt::format("'{}' holds no detections", source_));
    }
    std::ranges::stable_sort(rows_, {}, &MotRow::frame);
    return rows_;
  }

 private:
  static Error bad_text(const std::string& cause) {
    return {"io.bad_text", cause, "give rows of frame,id,left,top,width,height,score"};
  }

  Error bad_line(const std::string& what) const {
    return bad_text(fmt::format("line {} of '{}' {}", line_, source_, what));
  }

  void read_line(std::string_view line) {
    const std::vector<std::string> fields = split(line);
    if (std::ranges::all_of(fields, &std::string::empty) || fields[0].starts_with('#')) {
      return;
    }
    const auto numbers = std::ranges::count_if(
        fields, [](std::string_view field) { return to_number(field).has_value(); });
    if (rows_.empty() && !to_number(fields[0]) && numbers < Count - 2) {
      ++headings_;
      return;
    }
    rows_.push_back(read_row(fields));
  }

  MotRow read_row(const std::vector<std::string>& fields) const {
    if (fields.size() < Count) {
      throw bad_line(fmt::format("has {} of the {} columns", fields.size(), int{Count}));
    }
    std::array<double, Count> values{};
    for (const int column : {Frame, Left, Top, Width, Height, Score}) {
      const std::optional<double> value = to_number(fields[column]);
      if (!value) {
        throw bad_line(fmt::format("has '{:.40}' as its {}", fields[column], kColumnNames[column]));
      }
      values[column] = *value;
    }
    if (values[Frame] < 1 || values[Frame] > kLastFrame || std::fmod(values[Frame], 1) != 0) {
      throw bad_line(fmt::format("has frame {}, where frames count from 1 to {:.0f}", fields[Frame],
                                 kLastFrame));
    }
    const auto at = [&](Column column) { return static_cast<float>(values[column]); };
    const Box box{at(Left), at(Top), at(Left) + at(Width), at(Top) + at(Height)};
    return {static_cast<std::int64_t>(values[Frame]), {.box = box, .score = at(Score)}};
  }

  const std::string& source_;
  int line_ = 0;
  /// Titles and headers above the first row.
  int headings_ = 0;
  std::vector<MotRow> rows_;
};

}  // namespace

std::vector<MotRow> parse_mot_text(std::string_view text, const std::string& source) {
  return Parser(source).parse(text);
}

}  // namespace zerohop
