#pragma once

#include "engine/cuda/cudnn.hpp"
#include "engine/cuda/operands.hpp"

namespace zerohop::native {

/// How a layer is put to cuDNN.
enum class CudnnForm {
  /// The convolution with its bias, activation and residual.
  Fused,
  /// The same for a 1x1 convolution, as a product of matrices.
  Product,
  /// The convolution alone; a kernel of ours then does the rest.
  Bare,
};

bool suits(CudnnForm form, const Convolution& layer);

/// The operation graph of a layer. It holds shapes and strides, but no address.
cudnn::Descriptor describe_graph(CudnnForm form, const Convolution& layer,
                                 const cudnn::Handle& handle);

/// The numbers that decode a layer's Int8 residual and encode its Int8 output.
struct CudnnScalars {
  explicit CudnnScalars(const Convolution& layer);

  float residual_shift;
  float residual_scale;
  float output_scale;
  float output_shift;
};

/// The variant pack: the addresses that go with such a graph. It points into `scalars`.
cudnn::Descriptor describe_addresses(CudnnForm form, const Convolution& layer,
                                     CudnnScalars& scalars, void* workspace);

}  // namespace zerohop::native
