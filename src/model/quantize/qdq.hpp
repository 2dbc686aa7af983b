#pragma once

#include <memory>
#include <span>

#include "model/quantize/layers.hpp"

namespace zerohop::quantize {

/// The network with these calibrated groups in INT8, in ONNX's QuantizeLinear and DequantizeLinear
/// form. docs/quantizing.md describes it.
std::shared_ptr<const OnnxFile> with_int8(rewrite::Draft draft, std::span<const Group> groups);

}  // namespace zerohop::quantize
