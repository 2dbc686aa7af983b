#pragma once

#include <filesystem>

#include "model/hub/name.hpp"
#include "zerohop/model.hpp"

namespace zerohop::hub {

/// A path as it is, if that can be read. For an `hf://` name, the file in the cache, with any
/// external weights beside it. They are downloaded the first time; after that the name keeps its
/// meaning, and needs no network.
std::filesystem::path local_file(const std::filesystem::path& name, const ModelOptions& options);

}  // namespace zerohop::hub
