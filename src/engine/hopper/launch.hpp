#pragma once

#include <cstddef>

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "engine/cuda/operands.hpp"
#include "engine/hopper/schedule.hpp"

namespace zerohop::native::hopper {

struct Arguments {
  /// Boxes of the patches' size, over [item][y][x][byte].
  CUtensorMap input;
  Schedule schedule;
  Images output;
  Images residual;
  Function activation;
  bool rectifies_sum;
  const std::byte* weights;
  const float* biases;
  const float* factors;
};

/// `packed` has packed_bytes().
void launch_packing(const Convolution& layer, const Schedule& schedule, void* packed,
                    cudaStream_t stream);

/// The sums are float for halves, and int for bytes. Each is compiled in a file of its own.
template <class Sum>
void launch_convolution(const Arguments& arguments, cudaStream_t stream);

}  // namespace zerohop::native::hopper
