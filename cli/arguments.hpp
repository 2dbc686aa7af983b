#pragma once

#include <optional>

#include "job.hpp"

namespace zerohop::cli {

/// The job that the command line asks for. Empty when it asked for something that runs no graph,
/// such as help or a package, which has then been done.
std::optional<Job> parse_arguments(int count, const char* const* arguments);

}  // namespace zerohop::cli
