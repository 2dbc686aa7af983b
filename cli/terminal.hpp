#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "zerohop/stats.hpp"

// Everything meant for people goes to standard error, which leaves standard output to results.

namespace zerohop::cli {

bool is_terminal();

/// Spells out control characters, which a file's name or a label may hold.
std::string printable(std::string_view text);

/// Writes a command's result to standard output. Throws io.unwritable.
void print(const std::string& text);

/// The same, with each line made printable.
void print_lines(std::string_view text);

/// Prints a line, made printable.
void say(std::string_view line);

/// One line that is rewritten in place. It shows on a terminal alone.
void show_status(std::string_view status);
void clear_status();

/// Such as `1 frame` or `2 frames`.
std::string counted(std::int64_t count, std::string_view noun);

/// Such as `[=====>    ]  52%`.
std::string progress_bar(double fraction);
/// Such as `[=====>    ]  52%  130/250 frames  48.1 fps  0:02 left`.
std::string progress_of(const Stats& stats);

}  // namespace zerohop::cli
