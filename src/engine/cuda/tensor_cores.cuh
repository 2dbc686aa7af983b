#pragma once

#include "engine/cuda/vectors.cuh"

// A warp multiplies 16 pixels by 16 filters, a round, over 16 terms at a time. A lane holds one
// quarter of the terms, lane % 4, for pixel lane / 4 and for the eighth after it. It ends with
// their sums for four neighbouring filters, so four lanes store 32 bytes in a run.

namespace zerohop::native {

inline constexpr int kProductRows = 16;
inline constexpr int kProductDepth = 16;
inline constexpr int kFiltersPerRound = 16;
inline constexpr int kQuarters = 4;
inline constexpr int kLowerRow = kProductRows / 2;

/// Four FP16 terms of each of a lane's two pixels.
struct LanePixels {
  uint2 upper;
  uint2 lower;
};

/// The first of the two filters whose terms this lane holds; the other is two further on.
__device__ inline int lane_filter(int round) {
  const int column = threadIdx.x % kWarpThreads / kQuarters;
  return round * kFiltersPerRound + column / 2 * 4 + column % 2;
}

/// This lane's share of the weights, where each filter is `quarters` runs of four terms.
__device__ inline uint4 lane_weights(const __half* weights, int quarters, int round, int quarter) {
  const uint2* first = reinterpret_cast<const uint2*>(weights) + lane_filter(round) * quarters;
  const uint2 a = first[quarter];
  const uint2 b = first[2 * quarters + quarter];
  return {a.x, a.y, b.x, b.y};
}

__device__ inline void multiply_add(float (&sums)[4], const LanePixels& pixels, uint2 filter) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
#else
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};\n"
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
      "{%0,%1,%2,%3}, {%6,%7}, {%9}, {%0,%1,%2,%3};"
#endif
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(pixels.upper.x), "r"(pixels.lower.x), "r"(pixels.upper.y), "r"(pixels.lower.y),
        "r"(filter.x), "r"(filter.y));
}

/// A lane's sums for one round, as the two 16x8 products that the tensor cores make of it.
struct RoundSums {
  __device__ static RoundSums from(const Floats<4>& bias) {
    return {{bias[0], bias[1], bias[0], bias[1]}, {bias[2], bias[3], bias[2], bias[3]}};
  }

  __device__ void add(const LanePixels& pixels, uint4 weights) {
    multiply_add(first, pixels, {weights.x, weights.y});
    multiply_add(second, pixels, {weights.z, weights.w});
  }

  /// The upper pixel's for 0, the lower's for 1.
  __device__ Floats<4> of_pixel(int half) const {
    return {{first[2 * half], first[2 * half + 1], second[2 * half], second[2 * half + 1]}};
  }

  float first[4];
  float second[4];
};

}  // namespace zerohop::native
