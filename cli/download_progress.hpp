#pragma once

#include "zerohop/model.hpp"

namespace zerohop::cli {

/// Makes a model that is opened with these options show its downloads, on a terminal.
void show_downloads(ModelOptions& options);

}  // namespace zerohop::cli
