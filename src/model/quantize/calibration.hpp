#pragma once

#include <functional>
#include <vector>

#include "model/quantize/frames.hpp"
#include "model/quantize/layers.hpp"

namespace zerohop::quantize {

/// Sets each group's scales and means, in two passes over the frames. `on_progress` gets 0 to 1.
void calibrate(std::vector<Group>& groups, const rewrite::Draft& draft, const Frames& frames,
               const std::function<void(double)>& on_progress);

}  // namespace zerohop::quantize
