#pragma once

#include <span>

#include "zerohop/object.hpp"
#include "zerohop/quantize.hpp"

namespace zerohop::quantize {

/// Intersection over union. It is 0 where that has no value.
float iou(const Box& a, const Box& b);

/// Adds one frame to the report's counts of objects. Each original, in turn, is paired with the
/// closest one left.
void add_agreement(QuantizeReport& report, std::span<const Object> original,
                   std::span<const Object> quantized);

}  // namespace zerohop::quantize
