#pragma once

#include <filesystem>
#include <string>

namespace zerohop {

/// The file that the model at `model` means by `location`. Throws model.external_data if it lies
/// outside the model's folder, so that a model from elsewhere cannot read other files.
std::filesystem::path external_data_path(const std::filesystem::path& model,
                                         const std::string& location);

}  // namespace zerohop
