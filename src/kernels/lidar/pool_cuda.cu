#include "core/cuda/cuda_support.hpp"
#include "core/cuda/warp.hpp"
#include "core/implementations.hpp"
#include "kernels/lidar/bev_jobs.hpp"

// A cell beside a camera has hundreds of points, and most have a few. The time is that of the
// longest walk, so a warp takes each cell, and keeps many of its loads in flight.

namespace zerohop::lidar {
namespace {

/// Neighbours along x, whose values of one channel fill a sector of memory.
constexpr int kCellsInABlock = 8;
constexpr int kChannelsOfALane = 4;
constexpr int kChannelsInABlock = kChannelsOfALane * kWarpSize;
constexpr int kTermsInFlight = 8;

using LaneSums = std::array<float, kChannelsOfALane>;

/// Each lane holds a term, and all add up the first `count` of them, in order.
__device__ void add_terms(const PoolCells& job, PoolCells::Term own, int count, int first_channel,
                          LaneSums& sums) {
  for (int first = 0; first < count; first += kTermsInFlight) {
    std::array<LaneSums, kTermsInFlight> values;
    ZEROHOP_UNROLL
    for (int term = 0; term < kTermsInFlight; ++term) {
      const int start = __shfl_sync(kWholeWarp, own.first_feature, first + term);
      ZEROHOP_UNROLL
      for (int part = 0; part < kChannelsOfALane; ++part) {
        const int channel = first_channel + part * kWarpSize;
        values[term][part] =
            start >= 0 && channel < job.channels ? __ldg(job.features + start + channel) : 0;
      }
    }
    ZEROHOP_UNROLL
    for (int term = 0; term < kTermsInFlight; ++term) {
      const float weight = __shfl_sync(kWholeWarp, own.weight, first + term);
      ZEROHOP_UNROLL
      for (int part = 0; part < kChannelsOfALane; ++part) {
        sums[part] += weight * values[term][part];
      }
    }
  }
}

__device__ LaneSums pool_cell(const PoolCells& job, int cell, int first_channel) {
  const PoolCells::Places places = job.places_of(cell);
  const int lane = static_cast<int>(threadIdx.x);
  const auto term_from = [&](std::int64_t first) {
    return first + lane < places.end ? job.term_at(first + lane) : PoolCells::Term();
  };
  LaneSums sums{};
  PoolCells::Term next = term_from(places.first);
  for (std::int64_t first = places.first; first < places.end; first += kWarpSize) {
    const PoolCells::Term own = next;
    next = term_from(first + kWarpSize);
    add_terms(job, own, lesser(kWarpSize, static_cast<int>(places.end - first)),
              first_channel + lane, sums);
  }
  return sums;
}

__global__ void __launch_bounds__(kWarpSize* kCellsInABlock)
    pool_cells(const __grid_constant__ PoolCells job) {
  __shared__ float turned[kChannelsInABlock][kCellsInABlock + 1];
  const int first_cell = static_cast<int>(blockIdx.x * kCellsInABlock);
  const int first_channel = static_cast<int>(blockIdx.y * kChannelsInABlock);

  if (const int cell = first_cell + static_cast<int>(threadIdx.y); cell < job.grid.columns) {
    const LaneSums sums = pool_cell(job, cell, first_channel);
    ZEROHOP_UNROLL
    for (int part = 0; part < kChannelsOfALane; ++part) {
      turned[part * kWarpSize + threadIdx.x][threadIdx.y] = sums[part];
    }
  }
  __syncthreads();

  const int thread = static_cast<int>(threadIdx.y * kWarpSize + threadIdx.x);
  const int column = thread % kCellsInABlock;
  const int rows = lesser(kChannelsInABlock, job.channels - first_channel);
  if (first_cell + column < job.grid.columns) {
    for (int row = thread / kCellsInABlock; row < rows; row += kWarpSize) {
      job.result(first_cell + column, first_channel + row) = turned[row][column];
    }
  }
}

class CudaPooler final : public Mapper<PoolCells> {
 public:
  CudaPooler(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const PoolCells> jobs) override {
    for (const PoolCells& job : jobs) {
      if (job.channels > 0) {
        const dim3 blocks(divide_up(static_cast<int>(job.grid.columns), kCellsInABlock),
                          divide_up(job.channels, kChannelsInABlock));
        pool_cells<<<blocks, dim3(kWarpSize, kCellsInABlock), 0, stream_of(queue_)>>>(job);
        check_launch("pool frustums");
      }
    }
  }

 private:
  Queue& queue_;
};

const Provide<Mapper<PoolCells>, CudaPooler> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop::lidar
