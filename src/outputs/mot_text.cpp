#include "outputs/mot_text.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "core/text_rows.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

enum Column { Frame, Id, Left, Top, Width, Height, Score, Count };

constexpr std::array<std::string_view, Count> kColumnNames{"frame", "id",     "left", "top",
                                                           "width", "height", "score"};
// Every frame up to the last is tracked, so a wild number would run for hours.
constexpr double kLastFrame = 1e7;

class Parser {
 public:
  explicit Parser(const std::string& source) : source_(source) {}

  std::vector<MotRow> parse(std::string_view text) {
    for_each_row(text, source_, [this](const TextRow& row) {
      line_ = row.line;
      read_line(row.fields);
    });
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

  void read_line(const std::vector<std::string>& fields) {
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
