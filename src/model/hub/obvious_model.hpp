#pragma once

#include <string>
#include <vector>

#include "model/hub/name.hpp"

namespace zerohop::hub {

/// The one of a repository's files that a name without a file means. Throws io.not_found if none is
/// a model, and model.ambiguous if several could be meant.
std::string obvious_model(const Name& name, std::vector<std::string> files);

}  // namespace zerohop::hub
