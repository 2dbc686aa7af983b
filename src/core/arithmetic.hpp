#pragma once

/// Marks a formula that the CPU and CUDA files of an operation share.
#ifdef __CUDACC__
#define ZEROHOP_SHARED __host__ __device__ __forceinline__
#else
#define ZEROHOP_SHARED inline
#endif

/// Before a loop of such a formula, whose arrays stay in a GPU's registers only if it is unrolled.
#ifdef __CUDA_ARCH__
#define ZEROHOP_UNROLL _Pragma("unroll")
#else
#define ZEROHOP_UNROLL
#endif

namespace zerohop {

template <class T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace zerohop
