#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "zerohop/zerohop.hpp"

namespace zerohop::cli {

/// What the commands have in common: a graph to run, and what to say about it.
struct Job {
  Graph graph;
  RunOptions options;
  /// As the user wrote them.
  std::vector<std::string> outputs;
  /// Empty when no report file is wanted.
  std::filesystem::path report;
};

struct RunArguments {
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path model;
  ModelOptions model_options;
  bool passthrough = false;
  DecodeMode decode = DecodeMode::Auto;
  std::optional<std::int64_t> max_frames;
  std::optional<double> max_fps;
  bool track = false;
};

/// Each adds its command's nodes to `job.graph`.
void add_run_nodes(Job& job, const RunArguments& arguments);
void add_track_nodes(Job& job, const nodes::DetectionInput& input);

/// An error that exits with status 2.
Error usage_error(const std::string& cause, const std::string& remedy);

}  // namespace zerohop::cli
