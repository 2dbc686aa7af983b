#pragma once

#include <cuda_runtime_api.h>

#include "engine/cuda/operands.hpp"

// What the tuner needs in order to time and check a kernel.

namespace zerohop::native {

/// Gives every item the same noise, between -1 and 1, or within 32 steps of an Int8 image's zero.
void fill_with_noise(const Images& images, int batch, unsigned seed, cudaStream_t stream);

struct Comparison {
  float largest_expected;
  float largest_error;
  /// Not zero if an item's bits differ from the first's.
  unsigned items_differ;
  /// How many elements of the first Int8 item are not the expected ones.
  unsigned other_integers;
};

/// Compares each item of `actual` with the one of `expected`. `result` is in device memory.
void compare(const Images& actual, int batch, const Images& expected, Comparison* result,
             cudaStream_t stream);

/// Keeps the stream busy for a moment, so that what is enqueued next runs without gaps.
void hold(cudaStream_t stream);

}  // namespace zerohop::native
