#include "terminal.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "zerohop/error.hpp"

namespace zerohop::cli {
namespace {

constexpr int kBarWidth = 24;

void write(const std::string& text) {
  std::fputs(text.c_str(), stderr);
}

std::size_t terminal_columns() {
  winsize window{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 ? window.ws_col : 80;
}

std::string as_clock(double seconds) {
  const auto whole = static_cast<long long>(seconds);
  if (whole >= 3600) {
    return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
  }
  return fmt::format("{}:{:02}", whole / 60, whole % 60);
}

}  // namespace

bool is_terminal() {
  return isatty(STDERR_FILENO) != 0;
}

std::string printable(std::string_view text) {
  std::string safe;
  for (const char character : text) {
    const auto code = static_cast<unsigned char>(character);
    safe += code < ' ' || code == 0x7F ? fmt::format("\\x{:02x}", code) : std::string(1, character);
  }
  return safe;
}

void print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) == EOF) {
    throw Error(
        "io.unwritable",
        fmt::format("cannot write standard output ({})", std::generic_category().message(errno)),
        "send it to a place that takes all of it");
  }
}

void print_lines(std::string_view text) {
  std::string shown;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    shown += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  print(shown + printable(text));
}

void say(std::string_view line) {
  write(printable(line) + "\n");
}

void show_status(std::string_view status) {
  if (is_terminal()) {
    write(fmt::format("\r{}\x1b[K", status.substr(0, terminal_columns() - 1)));
  }
}

void clear_status() {
  show_status("");
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string progress_bar(double fraction) {
  const std::string bar = std::string(static_cast<int>(fraction * kBarWidth), '=') + ">";
  return fmt::format("[{:<{}.{}}] {:3.0f}%", bar, kBarWidth, kBarWidth, 100 * fraction);
}

std::string progress_of(const Stats& stats) {
  const auto frames = static_cast<double>(stats.frames + stats.dropped_frames);
  const double fps = frames / std::max(stats.run_seconds, 1e-3);
  if (stats.expected_frames == 0 || stats.frames == 0) {
    return fmt::format("{:.0f} frames  {:.1f} fps  {}", frames, fps, as_clock(stats.run_seconds));
  }
  // The expected count is the container's word, and can be short.
  const auto total = std::max(static_cast<double>(stats.expected_frames), frames);
  return fmt::format("{}  {:.0f}/{:.0f} frames  {:.1f} fps  {} left", progress_bar(frames / total),
                     frames, total, fps, as_clock((total - frames) / fps));
}

}  // namespace zerohop::cli
