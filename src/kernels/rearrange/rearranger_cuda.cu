#include "core/cuda/cuda_support.hpp"
#include "core/implementations.hpp"
#include "kernels/rearrange/rearranger.hpp"

namespace zerohop {
namespace {

constexpr int kThreads = 256;

__global__ void rearrange(const __grid_constant__ RearrangeJob job) {
  const std::int64_t index = static_cast<std::int64_t>(blockIdx.x) * kThreads + threadIdx.x;
  if (index < job.elements) {
    rearrange_element(job, index);
  }
}

class CudaRearranger final : public Rearranger {
 public:
  CudaRearranger(Queue& target, const Config& /*config*/) : Rearranger(target) {}

 private:
  void launch(const RearrangeJob& job) override {
    const auto blocks = static_cast<unsigned>(divide_up<std::int64_t>(job.elements, kThreads));
    rearrange<<<blocks, kThreads, 0, stream_of(queue())>>>(job);
    check_launch("rearrange a tensor");
  }
};

const Provide<Rearranger, CudaRearranger> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
