#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "model/loaded_model.hpp"

namespace zerohop {

/// Model::quantize, for a model that is recognised.
QuantizeReport quantize_model(const std::shared_ptr<const LoadedModel>& model,
                              const std::vector<std::filesystem::path>& inputs,
                              const std::filesystem::path& output, const QuantizeOptions& options);

}  // namespace zerohop
