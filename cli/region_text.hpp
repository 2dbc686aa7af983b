#pragma once

#include <string>
#include <vector>

#include "zerohop/regions.hpp"

namespace zerohop::cli {

/// Reads what --line and --zone were given: `[NAME=]X,Y,X,Y...[:CLASSES][@STREAM]`.
Regions parse_regions(const std::vector<std::string>& lines, const std::vector<std::string>& zones,
                      Anchor anchor);

}  // namespace zerohop::cli
