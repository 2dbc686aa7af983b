#pragma once

#include <cstdint>

#include "job.hpp"

namespace zerohop::cli {

/// The job's graph, with a node that counts the objects at its end into `objects`. That node also
/// names the command's own files, so that they are checked with the graph's.
Graph with_tally(const Job& job, std::int64_t& objects);

/// Whether the command's own files may be written although the graph could not be built.
bool are_own_files_safe(const Job& job);

}  // namespace zerohop::cli
