#pragma once

#include <functional>
#include <limits>

#include "core/queue.hpp"
#include "engine/cuda/convolution_kernel.hpp"

namespace zerohop::native {

/// Enqueues one step.
using Launch = std::function<void(cudaStream_t)>;

/// The seconds that it takes. The best of a few tries, since other streams may be using the GPU,
/// but only one if it is far from `seconds_to_beat`.
double time_launch(Queue& queue, const Launch& launch,
                   double seconds_to_beat = std::numeric_limits<double>::infinity());

/// Tries kernels on one layer. It overwrites the layer's images.
class Trial {
 public:
  Trial(Queue& queue, const Convolution& layer, std::size_t workspace_bytes);

  /// Infinite if cuDNN refuses to run it.
  double time(const ConvolutionKernel& kernel);
  /// Whether it agrees with the plain kernel, and gives equal items equal bits. A kernel that
  /// splits its sums unevenly over the GPU does not, though it repeats from run to run.
  bool is_right(const ConvolutionKernel& kernel);

 private:
  Queue& queue_;
  Convolution layer_;
  Buffer workspace_;
  Buffer expected_memory_;
  Buffer comparison_;
  Images expected_;
  double best_seconds_ = std::numeric_limits<double>::infinity();
};

}  // namespace zerohop::native
