#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "core/queue.hpp"
#include "engine/cuda/convolution_kernel.hpp"

namespace zerohop::native {

struct ChosenKernel {
  const KernelFamily* family = nullptr;
  KernelPointer kernel;
};

struct Tuning {
  /// By signature.
  std::map<std::string, ChosenKernel> kernels;
  /// For the report.
  std::string detail;
};

/// Takes each layer's kernel from the cache, or else times the candidates and updates the cache.
/// It overwrites the layers' images. With an empty `cache_folder` nothing is kept.
Tuning choose_kernels(Queue& queue, const std::map<std::string, Convolution>& layers,
                      const std::string& model_hash, const std::filesystem::path& cache_folder);

}  // namespace zerohop::native
