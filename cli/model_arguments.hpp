#pragma once

#include <CLI/CLI.hpp>

namespace zerohop::cli {

/// The commands that work on a model alone. Parsing one carries it out.
void add_inspect_command(CLI::App& app);
void add_pack_command(CLI::App& app);
void add_quantize_command(CLI::App& app);
void add_bench_command(CLI::App& app);

}  // namespace zerohop::cli
