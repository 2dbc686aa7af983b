#pragma once

#include <cstdlib>
#include <string_view>

namespace zerohop::native {

/// Whether to use what has not run on hardware: the INT8 kernels, Hopper's, and the Relu that is
/// fused behind a residual.
inline bool wants_unproven_kernels() {
  const char* const value = secure_getenv("ZEROHOP_UNPROVEN");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace zerohop::native
