#pragma once

#include <chrono>

#include "job.hpp"

namespace zerohop::cli {

inline constexpr int kFailure = 1;

/// Does what the job says, and returns the program's exit status.
int execute(const Job& job, std::chrono::steady_clock::time_point program_start);

}  // namespace zerohop::cli
