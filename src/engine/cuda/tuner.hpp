#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/queue.hpp"
#include "engine/cuda/convolution_kernel.hpp"
#include "engine/native/native_network.hpp"

namespace zerohop::native {

struct ChosenKernel {
  const KernelFamily* family = nullptr;
  KernelPointer kernel;

  /// For people.
  std::string name() const;
};

struct Tuning {
  /// By signature.
  std::map<std::string, ChosenKernel> kernels;
  /// For the report.
  std::string detail;
};

/// Takes each layer's kernel from the cache, or else times the candidates and updates the cache.
/// It overwrites the layers' images. Keep the result for as long as its kernels are used.
std::shared_ptr<const Tuning> choose_kernels(Queue& queue,
                                             const std::map<std::string, Convolution>& layers,
                                             const NativeNetwork::Config& config);

}  // namespace zerohop::native
