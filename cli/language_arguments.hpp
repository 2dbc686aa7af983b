#pragma once

#include <CLI/CLI.hpp>

#include "job.hpp"

namespace zerohop::cli {

void add_transcribe_command(CLI::App& app);
void add_ask_command(CLI::App& app);
/// For the commands that run a job.
void add_describe_options(CLI::App& command, DescribeArguments& arguments);

}  // namespace zerohop::cli
