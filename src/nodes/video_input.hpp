#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "zerohop/nodes.hpp"

// The two nodes that a VideoInput may make, and what they share.

namespace zerohop::nodes {

std::unique_ptr<Node> make_file_input(const VideoInput& options);
std::unique_ptr<Node> make_live_input(const VideoInput& options);

/// Calls `open(index)` for each source, side by side, and returns the faults of those that failed.
/// If all do, it throws the first, unless `may_all_fail`.
std::vector<std::optional<Error>> open_sources(int count, bool may_all_fail,
                                               const std::function<void(int)>& open);

/// Throws for an address that can never be read.
void check_source(const std::string& source);
/// A different one for each source.
std::vector<std::string> names_for(const VideoInput& options);

/// What no output may overwrite, and what is checked before a run starts. One source that cannot be
/// read does not stop the others, so it is checked only when there is no other.
std::vector<std::filesystem::path> files_read_for(
    const std::vector<std::filesystem::path>& sources);

}  // namespace zerohop::nodes
