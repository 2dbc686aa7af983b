#pragma once

#include <CLI/CLI.hpp>

#include "job.hpp"

// The options for cameras, regions, network outputs and the server.

namespace zerohop::cli {

void add_camera_options(CLI::App& command, LiveOptions& live);
void add_watching_options(CLI::App& command, WatchArguments& arguments);
/// Those of `run --show` and of `serve`.
void add_server_options(CLI::App& command, WatchArguments& arguments, bool is_serve);

}  // namespace zerohop::cli
