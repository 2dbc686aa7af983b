#pragma once

#include <optional>

#include "job.hpp"

namespace zerohop::cli {

/// The job that the command line asks for. Empty when it asked for help or the version, which have
/// then been printed.
std::optional<Job> parse_arguments(int count, const char* const* arguments);

}  // namespace zerohop::cli
