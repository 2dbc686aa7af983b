#include "summary.hpp"

#include <algorithm>
#include <span>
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

std::string describe(const Totals& totals, RegionKind kind) {
  if (kind == RegionKind::Line) {
    return fmt::format("{} in, {} out", totals.in, totals.out);
  }
  const std::string stays = fmt::format(
      "; they stayed {:.1f} s on average, and {:.1f} s at most",
      ratio(totals.dwell_seconds, static_cast<double>(totals.out)), totals.longest_dwell_seconds);
  return fmt::format("{} came, {} still there, {} left{}", totals.in, totals.in - totals.out,
                     totals.out, totals.out > 0 ? stays : "");
}

void print_counts(const Stats& stats) {
  for (const RegionCount& count : stats.counts) {
    const std::string where = stats.streams.size() > 1 ? " of " + count.stream_name : "";
    const bool has_one_class = count.by_class.size() == 1;
    say(fmt::format("  {} {}{}{}: {}", count.kind == RegionKind::Line ? "line" : "zone", count.name,
                    where, has_one_class ? ", " + count.by_class[0].label : "",
                    describe(count.totals, count.kind)));
    for (const ClassTotals& one : std::span(count.by_class).subspan(has_one_class ? 1 : 0)) {
      say(fmt::format("    {}: {}", one.label, describe(one.totals, count.kind)));
    }
  }
  if (!stats.counts.empty()) {
    say("");
  }
}

void print_losses(const Stats& stats) {
  for (const StreamStats& stream : stats.streams) {
    if (stream.dropped_frames > 0 || stream.damaged_frames > 0 || stream.connections > 1) {
      say(fmt::format("  {:<13} {}: {} analysed, {} dropped, {} damaged, {}", "stream", stream.name,
                      counted(stream.frames, "frame"), stream.dropped_frames, stream.damaged_frames,
                      counted(stream.connections, "connection")));
    }
  }
  for (const DeliveryStats& delivery : stats.deliveries) {
    say(fmt::format("  {:<13} {}: {} sent, {} lost", "delivery", delivery.target, delivery.sent,
                    delivery.lost));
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
  print_losses(stats);
  say("");
  print_stages(summary);
  say("");
  print_counts(stats);
}

}  // namespace zerohop::cli
