#pragma once

#include "engine/cuda/convolution_kernel.hpp"
#include "engine/cuda/cudnn_layer.hpp"

namespace zerohop::native {

/// Builds the deterministic plans that cuDNN's heuristics rank highest.
std::vector<KernelPointer> propose_cudnn(CudnnForm form, const Convolution& layer,
                                         const cudnn::Handle& handle);
KernelPointer restore_cudnn(CudnnForm form, const std::string& state, const cudnn::Handle& handle);

template <CudnnForm kForm>
KernelFamily cudnn_family(std::string_view name) {
  return {name,
          [](const Convolution& layer, const cudnn::Handle& handle) {
            return propose_cudnn(kForm, layer, handle);
          },
          [](const Convolution& /*layer*/, const std::string& state, const cudnn::Handle& handle) {
            return restore_cudnn(kForm, state, handle);
          }};
}

}  // namespace zerohop::native
