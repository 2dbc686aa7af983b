#pragma once

#include <string>
#include <string_view>

// These append to a string, and use no heap while it has room.

namespace zerohop {

void append_integer(std::string& out, long long value);

/// Rounded to `decimals` places, without trailing zeros: 20.0, 10.5. Not finite counts as 0.
void append_decimal(std::string& out, double value, int decimals);

/// In quotes. Bytes that are not UTF-8 become U+FFFD, so the JSON stays valid.
void append_json_string(std::string& out, std::string_view text);

/// Quoted where needed. Text that a spreadsheet would run as a formula gets a leading apostrophe.
void append_csv_field(std::string& out, std::string_view text);

}  // namespace zerohop
