#pragma once

#include <cstdint>

#include "kernels/preprocess/preprocessor.hpp"

// The CPU preprocessor's inner loops, on the widest vectors that the processor has.

namespace zerohop::rows {

/// Rows of floats, and tables, are padded to a multiple of this.
inline constexpr int kPadding = 64;

/// sum[i] = weight * bytes[i] for i < count, added to what is there if `accumulate`.
void weigh(const std::uint8_t* bytes, int count, float weight, bool accumulate, float* sum);

/// out[x] = the sum over t < taps of weights[t * count + x] * row[indices[t * count + x]].
void gather(const float* row, const std::int32_t* indices, const float* weights, int taps,
            int count, float* out);

/// Transforms, rounds and normalises three rows of `count` values that follow each other.
void finish(const ColorTransform& transform, const InputFormat& format, int count, float* planes);

}  // namespace zerohop::rows
