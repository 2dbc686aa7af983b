#pragma once

#include <span>

#include "zerohop/object.hpp"
#include "zerohop/quantize.hpp"

namespace zerohop::quantize {

/// Adds one frame to the report's counts of objects.
void add_agreement(QuantizeReport& report, std::span<const Object> original,
                   std::span<const Object> quantized);

}  // namespace zerohop::quantize
