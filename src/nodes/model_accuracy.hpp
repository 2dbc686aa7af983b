#pragma once

#include "model/loaded_model.hpp"

namespace zerohop {

Evaluation evaluate_model(const LoadedModel& model, const std::filesystem::path& images,
                          const std::filesystem::path& labels, const EvaluateOptions& options);

Verification verify_model(const std::shared_ptr<const LoadedModel>& model,
                          const std::vector<std::filesystem::path>& inputs,
                          const VerifyOptions& options);

}  // namespace zerohop
