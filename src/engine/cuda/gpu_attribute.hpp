#pragma once

#include "core/cuda/cuda_support.hpp"

namespace zerohop::native {

/// Of the GPU that the thread is bound to.
inline int gpu_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "name the GPU");
  check(cudaDeviceGetAttribute(&value, attribute, device), "describe the GPU");
  return value;
}

}  // namespace zerohop::native
