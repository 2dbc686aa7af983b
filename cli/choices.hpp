#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "zerohop/stats.hpp"

// What a run settled on, as the reports give it.

namespace zerohop::cli {

/// Choices that differ only in the file that they are about make one line.
std::vector<std::string> lines_of(std::vector<Choice> choices);

nlohmann::ordered_json choices_json(const std::vector<Choice>& choices);

}  // namespace zerohop::cli
