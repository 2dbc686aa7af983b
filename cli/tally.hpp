#pragma once

#include <cstdint>

#include "job.hpp"

namespace zerohop::cli {

/// The node after which results are whole, and where reading them does not change the job.
std::string end_of(const Graph& graph);

/// `graph` is the job's, or that with more branches. It gets a last node that counts the objects at
/// the job's end into `objects`. That node also
/// names the command's own files, so that they are checked with the graph's.
Graph with_tally(Graph graph, const Job& job, std::int64_t& objects);

/// Whether the command's own files may be written although the graph could not be built.
bool are_own_files_safe(const Job& job);

}  // namespace zerohop::cli
