#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Tables of numbers as text, after whatever editors and spreadsheets have done to them.

namespace zerohop {

struct TextRow {
  /// Counted from 1.
  int line = 0;
  std::vector<std::string> fields;
};

/// Leaves out blank lines and comments. Throws io.bad_text, with `source` as the file's name,
/// unless it is UTF-8.
void for_each_row(std::string_view text, const std::string& source,
                  const std::function<void(const TextRow&)>& read);

/// Empty unless the whole field is a number of at most a billion.
std::optional<double> to_number(std::string_view text);

}  // namespace zerohop
