#pragma once

#include <filesystem>

#include "model/hub/name.hpp"
#include "zerohop/model.hpp"

namespace zerohop::hub {

/// The named file in the cache, with any external weights beside it. Downloads them the first time;
/// after that the name keeps its meaning, and needs no network.
std::filesystem::path fetch(const Name& name, const ModelOptions& options);

}  // namespace zerohop::hub
