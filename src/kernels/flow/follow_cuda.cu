#include "core/cuda/cuda_support.hpp"
#include "core/cuda/warp.hpp"
#include "core/implementations.hpp"
#include "kernels/flow/follow.hpp"

namespace zerohop::flow {
namespace {

constexpr int kPointsInABlock = 4;

/// As ColumnsInTurn, with a thread for each column. All get the sums, and so take the same turns.
struct WarpOfColumns {
  template <class Work>
  __device__ Sums sum(int count, const Work& work) const {
    const int column = static_cast<int>(threadIdx.x);
    Sums sums = column < count ? work(column) : Sums{};
    __syncwarp();
    for (int distance = 1; distance < kColumns; distance *= 2) {
      ZEROHOP_UNROLL
      for (int index = 0; index < 3; ++index) {
        sums[index] += __shfl_xor_sync(kWholeWarp, sums[index], distance);
      }
    }
    return sums;
  }
};

__global__ void __launch_bounds__(kColumns* kPointsInABlock)
    follow_points(const __grid_constant__ FollowPoints job) {
  __shared__ Patch patches[kPointsInABlock];
  const int row = static_cast<int>(blockIdx.x * kPointsInABlock + threadIdx.y);
  if (row >= job.grid.cells()) {
    return;
  }
  const Feature feature = job.feature_in(row);
  const Window<WarpOfColumns> window{{}, patches[threadIdx.y], job.side};
  const Followed result = job.follow(window, feature);
  __syncwarp();
  if (threadIdx.x == 0) {
    job.store(row, feature, result);
  }
}

class CudaFollower final : public Mapper<FollowPoints> {
 public:
  CudaFollower(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const FollowPoints> jobs) override {
    for (const FollowPoints& job : jobs) {
      const int blocks = divide_up(static_cast<int>(job.grid.cells()), kPointsInABlock);
      follow_points<<<blocks, dim3(kColumns, kPointsInABlock), 0, stream_of(queue_)>>>(job);
      check_launch("follow points");
    }
  }

 private:
  Queue& queue_;
};

const Provide<Mapper<FollowPoints>, CudaFollower> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop::flow
