#pragma once

#include <cstdint>
#include <filesystem>

#include "zerohop/graph.hpp"

namespace zerohop::cli {

/// A stage's time, in the forms that both reports give.
struct StageTimes {
  double total_ms;
  double per_batch_ms;
  double per_frame_ms;
  /// Of all the stages' time together.
  double share;
};

/// The run's report, and what only the command knows.
struct Summary {
  /// Its start-up time counts from the program's start.
  Stats stats;
  std::int64_t objects = 0;
  bool interrupted = false;

  double fps() const;
  StageTimes times_of(const StageStats& stage) const;
};

void print_summary(const Summary& summary);
void write_summary_json(const Summary& summary, const Graph& graph,
                        const std::filesystem::path& path);

}  // namespace zerohop::cli
