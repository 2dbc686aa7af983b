#include "core/cuda/cuda_support.hpp"

#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) {
    return;
  }
  // Or the next launch on this thread would be blamed for it.
  cudaGetLastError();
  const std::string cause =
      fmt::format("CUDA failed to {} ({})", action, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) {
    throw Error("resource.gpu_memory", cause,
                "use a smaller batch, a smaller size or fewer streams");
  }
  throw Error("runtime.cuda", cause, "check the card with nvidia-smi, or use --device cpu");
}

}  // namespace zerohop
