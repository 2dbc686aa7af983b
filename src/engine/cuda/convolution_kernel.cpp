#include "engine/cuda/convolution_kernel.hpp"

#include <array>

#include "engine/cuda/cudnn_convolution.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/hopper/family.hpp"

namespace zerohop::native {
namespace {

template <auto kLaunch>
struct OwnKernel final : ConvolutionKernel {
  void launch(const Convolution& layer, void* /*workspace*/, cudaStream_t stream) const override {
    kLaunch(layer, stream);
  }
};

template <auto kSuits, auto kLaunch, bool kIsEnough>
KernelFamily own_family(std::string_view name) {
  return {name,
          [](const Convolution& layer, const cudnn::Handle& /*handle*/) {
            return std::vector<KernelPointer>(kSuits(layer) ? 1 : 0,
                                              std::make_shared<OwnKernel<kLaunch>>());
          },
          [](const Convolution& /*layer*/, const std::string& /*state*/,
             const cudnn::Handle& /*handle*/) -> KernelPointer {
            return std::make_shared<OwnKernel<kLaunch>>();
          },
          [](const Convolution& /*layer*/) { return kIsEnough; }};
}

bool suits_depthwise(const Convolution& layer) {
  return layer.is_depthwise();
}

bool suits_plain(const Convolution& /*layer*/) {
  return true;
}

}  // namespace

std::span<const KernelFamily> tuned_families() {
  static const std::array families{
      own_family<suits_stem, launch_stem, /*kIsEnough=*/true>("stem"),
      own_family<suits_narrow, launch_narrow, /*kIsEnough=*/false>("narrow"),
      own_family<suits_depthwise, launch_depthwise, /*kIsEnough=*/true>("depthwise"),
      hopper::family(),
      cudnn_family<CudnnForm::Fused>("cudnn"),
      cudnn_family<CudnnForm::Product>("cudnn-matmul"),
      cudnn_family<CudnnForm::Bare>("cudnn-unfused"),
  };
  return families;
}

const KernelFamily& plain_family() {
  static const KernelFamily family =
      own_family<suits_plain, launch_plain, /*kIsEnough=*/true>("plain");
  return family;
}

}  // namespace zerohop::native
