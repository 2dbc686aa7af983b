#pragma once

#include <cstdlib>

namespace zerohop::testing {

/// While it lives, the engine uses what has not run on hardware.
struct UnprovenKernels {
  UnprovenKernels() { setenv("ZEROHOP_UNPROVEN", "1", 1); }
  ~UnprovenKernels() { unsetenv("ZEROHOP_UNPROVEN"); }
  UnprovenKernels(const UnprovenKernels&) = delete;
  UnprovenKernels& operator=(const UnprovenKernels&) = delete;
};

}  // namespace zerohop::testing
