#include "download_progress.hpp"

#include <chrono>

#include <fmt/format.h>

#include "terminal.hpp"

namespace zerohop::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kRefreshInterval = std::chrono::milliseconds(100);
constexpr double kMegabyte = 1e6;

/// The figures come first, since a long name is cut off at the terminal's edge.
std::string status_of(const DownloadProgress& progress) {
  const double done = static_cast<double>(progress.bytes) / kMegabyte;
  const double total = static_cast<double>(progress.total_bytes) / kMegabyte;
  const std::string amount =
      total > 0 ? fmt::format("{:3.0f}%  {:.1f}/{:.1f} MB", 100 * done / total, done, total)
                : fmt::format("{:.1f} MB", done);
  return fmt::format("Downloading {}  {}", amount, printable(progress.file));
}

}  // namespace

void show_downloads(ModelOptions& options) {
  options.on_download = [next = Clock::time_point()](const DownloadProgress& progress) mutable {
    if (Clock::now() >= next) {
      next = Clock::now() + kRefreshInterval;
      show_status(status_of(progress));
    }
  };
}

}  // namespace zerohop::cli
