#pragma once

#include <cuda_runtime_api.h>

#include "core/queue.hpp"

namespace zerohop {

/// Throws the Error that fits `status`. `action` completes "CUDA failed to ...".
void check(cudaError_t status, const char* action);

/// Follows every kernel launch.
inline void check_launch(const char* action) {
  check(cudaGetLastError(), action);
}

inline cudaStream_t stream_of(const Queue& queue) {
  return static_cast<cudaStream_t>(queue.native_handle());
}

}  // namespace zerohop
