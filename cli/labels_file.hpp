#pragma once

#include <filesystem>

#include "zerohop/sample.hpp"

namespace zerohop::cli {

/// One name a line. Blank lines, and spaces around a name, are left out.
Labels read_labels(const std::filesystem::path& path);

}  // namespace zerohop::cli
