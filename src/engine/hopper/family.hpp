#pragma once

#include "engine/cuda/convolution_kernel.hpp"

namespace zerohop::native::hopper {

/// FP16 and INT8 convolutions of one group, on compute capability 9.0 alone.
KernelFamily family();

}  // namespace zerohop::native::hopper
