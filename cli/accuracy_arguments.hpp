#pragma once

#include <CLI/CLI.hpp>

namespace zerohop::cli {

/// The commands that check a model's results. Parsing one runs it.
void add_eval_command(CLI::App& app);
void add_verify_command(CLI::App& app);

}  // namespace zerohop::cli
