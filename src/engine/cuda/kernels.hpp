#pragma once

#include <cuda_runtime_api.h>

#include "engine/cuda/operands.hpp"

// The engine's own kernels. Each call only enqueues.

namespace zerohop::native {

void launch(const MaxPool& pool, const Operands& operands, cudaStream_t stream);
void launch(const Upsample& upsample, const Operands& operands, cudaStream_t stream);
void launch(const Resample& resample, const Operands& operands, cudaStream_t stream);
void launch(const SampleGrid& sample, const Operands& operands, cudaStream_t stream);
void launch(const Elementwise& elementwise, const Operands& operands, cudaStream_t stream);
void launch(const Softmax& softmax, const Operands& operands, cudaStream_t stream);
void launch(const Expectation& expectation, const Operands& operands, cudaStream_t stream);
void launch(const Reduce& reduce, const Operands& operands, cudaStream_t stream);
void launch(const Normalize& normalize, const Operands& operands, cudaStream_t stream);
void launch(const Rank& rank, const Operands& operands, cudaStream_t stream);
void launch(const Pick& pick, const Operands& operands, cudaStream_t stream);
void launch(const MatMul& product, const Operands& operands, cudaStream_t stream);
void launch(const Attend& attend, const Operands& operands, cudaStream_t stream);

/// Runs any convolution, slowly.
void launch_plain(const Convolution& layer, cudaStream_t stream);
void launch_depthwise(const Convolution& layer, cudaStream_t stream);
/// On tensor cores, for an image of four channels.
bool suits_stem(const Convolution& layer);
void launch_stem(const Convolution& layer, cudaStream_t stream);
/// On tensor cores, for a 3x3 window whose weights all fit in shared memory.
bool suits_narrow(const Convolution& layer);
void launch_narrow(const Convolution& layer, cudaStream_t stream);
/// Applies the bias, the activation and the residual to the bare sums in the output.
void launch_epilogue(const Convolution& layer, cudaStream_t stream);

}  // namespace zerohop::native
