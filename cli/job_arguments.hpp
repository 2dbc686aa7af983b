#pragma once

#include <CLI/CLI.hpp>

#include "job.hpp"

namespace zerohop::cli {

/// The commands that run a graph. Parsing one fills in `job`.
void add_run_command(CLI::App& app, Job& job);
void add_serve_command(CLI::App& app, Job& job);
void add_plan_command(CLI::App& app, Job& job);
void add_track_command(CLI::App& app, Job& job);

}  // namespace zerohop::cli
