#pragma once

#include <cstdlib>
#include <string_view>

namespace zerohop::native {

/// Whether to use what has not run on hardware, which docs/engine.md lists.
inline bool wants_unproven_kernels() {
  const char* const value = secure_getenv("ZEROHOP_UNPROVEN");
  return value != nullptr && std::string_view(value) == "1";
}

}  // namespace zerohop::native
