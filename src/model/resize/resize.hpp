#pragma once

#include <memory>

#include "engine/onnx_file.hpp"
#include "zerohop/geometry.hpp"

namespace zerohop::resize {

/// The network that an export at `wanted` would have given. It follows the image's rows and columns
/// through each node, and throws model.fixed_size at the first that may be tied to their number.
std::shared_ptr<const OnnxFile> resized(const OnnxFile& file, Size exported, Size wanted);

}  // namespace zerohop::resize
