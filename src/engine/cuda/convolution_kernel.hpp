#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/cuda/cudnn.hpp"
#include "engine/cuda/operands.hpp"

namespace zerohop::native {

/// One way to run the convolutions that share a signature.
class ConvolutionKernel {
 public:
  virtual ~ConvolutionKernel() = default;

  virtual std::size_t workspace_bytes() const { return 0; }
  /// What its family's `restore` needs.
  virtual std::string save() const { return {}; }
  /// For people: what tells it from the others of its family.
  virtual std::string describe() const { return {}; }
  /// Comes before the launches with a workspace, which nothing else then touches.
  virtual void prepare(const Convolution& /*layer*/, void* /*workspace*/,
                       cudaStream_t /*stream*/) const {}
  virtual void launch(const Convolution& layer, void* workspace, cudaStream_t stream) const = 0;
};

using KernelPointer = std::shared_ptr<const ConvolutionKernel>;

/// A source of candidates for the tuner. Its functions are called from several threads at once,
/// each with a handle of its own.
struct KernelFamily {
  std::string_view name;
  /// None, if the layer does not suit it.
  std::vector<KernelPointer> (*propose)(const Convolution& layer, const cudnn::Handle& handle);
  KernelPointer (*restore)(const Convolution& layer, const std::string& state,
                           const cudnn::Handle& handle);
  /// If this holds and it has a kernel for the layer, later families are not asked. On most layers
  /// cuDNN would take ten times as long to tune and be slow to start, for a gain of 1%.
  bool (*is_enough)(const Convolution& layer) = [](const Convolution& /*layer*/) { return false; };
};

/// All of them but the plain one. A new kernel needs only a row there.
std::span<const KernelFamily> tuned_families();
/// Its one kernel runs any layer, slowly: the tuner's reference, and its last resort.
const KernelFamily& plain_family();

}  // namespace zerohop::native
