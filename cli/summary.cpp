#include "summary.hpp"

#include <algorithm>
#include <string>

#include <fmt/format.h>

#include "choices.hpp"
#include "terminal.hpp"

namespace zerohop::cli {
namespace {

double ratio(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

/// Its node's name is added where several nodes have such a stage.
std::string label_of(const StageStats& stage, const Stats& stats) {
  const bool is_shared = std::ranges::count(stats.stages, stage.name, &StageStats::name) > 1;
  return is_shared ? fmt::format("{}: {}", stage.node, stage.name) : stage.name;
}

void print_stages(const Summary& summary) {
  std::size_t width = 13;
  for (const StageStats& stage : summary.stats.stages) {
    width = std::max(width, label_of(stage, summary.stats).size());
  }
  say(fmt::format("  {:<{}} {:>10} {:>10} {:>10} {:>7}", "stage", width, "total ms", "ms/batch",
                  "ms/frame", "share"));
  for (const StageStats& stage : summary.stats.stages) {
    const StageTimes times = summary.times_of(stage);
    say(fmt::format("  {:<{}} {:>10.1f} {:>10.3f} {:>10.3f} {:>6.1f}%",
                    label_of(stage, summary.stats), width, times.total_ms, times.per_batch_ms,
                    times.per_frame_ms, 100 * times.share));
  }
}

}  // namespace

double Summary::fps() const {
  return ratio(static_cast<double>(stats.frames), stats.run_seconds);
}

StageTimes Summary::times_of(const StageStats& stage) const {
  double all_seconds = 0;
  for (const StageStats& other : stats.stages) {
    all_seconds += other.seconds;
  }
  const double total_ms = 1000 * stage.seconds;
  return {.total_ms = total_ms,
          .per_batch_ms = ratio(total_ms, static_cast<double>(stage.batches)),
          .per_frame_ms = ratio(total_ms, static_cast<double>(stage.frames)),
          .share = ratio(stage.seconds, all_seconds)};
}

void print_summary(const Summary& summary) {
  const Stats& stats = summary.stats;
  say(fmt::format("{}{} and {} in {:.2f} s: {:.1f} fps", summary.interrupted ? "Interrupted. " : "",
                  counted(stats.frames, "frame"), counted(summary.objects, "object"),
                  stats.run_seconds, summary.fps()));
  say("");
  for (const std::string& line : lines_of(stats.choices)) {
    say(line);
  }
  say(fmt::format("  {:<13} {:.2f} s", "start-up", stats.startup_seconds));
  const Latency& latency = stats.latency;
  say(fmt::format("  {:<13} p50 {:.1f} ms, p90 {:.1f} ms, p99 {:.1f} ms, max {:.1f} ms", "latency",
                  1000 * latency.p50, 1000 * latency.p90, 1000 * latency.p99, 1000 * latency.max));
  say("");
  print_stages(summary);
  say("");
}

}  // namespace zerohop::cli
