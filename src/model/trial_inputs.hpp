#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/loaded_model.hpp"

// Inputs to time a network on.

namespace zerohop {

/// One frame's inputs: `shapes` where it names them, else what the model and its options settle.
/// Throws misconfig.input_shape where an axis is left open.
std::vector<TensorSpec> trial_specs(const LoadedModel& model,
                                    const std::map<std::string, Shape>& shapes);

/// In host memory. Real numbers are seeded noise from 0 to 1, since a GPU runs faster and cooler on
/// zeros. Others are ones, which serve as masks, indices and divisors alike.
Tensor trial_tensor(const TensorSpec& spec);

}  // namespace zerohop
