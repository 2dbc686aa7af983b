#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/onnx_file.hpp"

// Whether samples can be the items of a Network's batch.

namespace zerohop {

/// The reason why they cannot, or nothing, from the file alone. An output that it leaves open may
/// still turn out to lack a batch axis.
std::string_view why_unbatched(const OnnxFile& file);

/// The same from the shapes of one sample's inputs. A dynamic extent is no reason.
std::string_view why_unbatched(std::span<const Shape> inputs);

bool is_fixed(const Shape& shape);
std::vector<Shape> shapes_of(std::span<const TensorSpec> specs);

inline constexpr std::string_view kOutputLacksBatch = "an output has no batch axis";

}  // namespace zerohop
