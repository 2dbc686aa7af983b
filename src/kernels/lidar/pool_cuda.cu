#include "core/cuda/cuda_support.hpp"
#include "core/cuda/warp.hpp"
#include "core/implementations.hpp"
#include "kernels/lidar/bev_jobs.hpp"

// A cell beside a camera has hundreds of points, and most have a few. The time is that of the
// longest walk, so a block's warps share out its cells' points, a stretch at a time.

namespace zerohop::lidar {
namespace {

/// Neighbours along x, whose values of one channel fill a sector of memory.
constexpr int kCells = 8;
constexpr int kWarps = 8;
constexpr int kStretch = kWarpSize;
constexpr int kChannels = PoolCells::kPack * kWarpSize;
constexpr int kLoadsInFlight = 8;

/// Each lane holds a term, and all add up the first `count` of them, in order.
__device__ void add_terms(const float* features, PoolCells::Term own, int count, float4& sums) {
  for (int first = 0; first < count; first += kLoadsInFlight) {
    std::array<float4, kLoadsInFlight> values;
    ZEROHOP_UNROLL
    for (int term = 0; term < kLoadsInFlight; ++term) {
      const int start = __shfl_sync(kWholeWarp, own.first_feature, first + term);
      values[term] =
          start >= 0 ? __ldg(reinterpret_cast<const float4*>(features + start)) : float4{};
    }
    ZEROHOP_UNROLL
    for (int term = 0; term < kLoadsInFlight; ++term) {
      const float weight = __shfl_sync(kWholeWarp, own.weight, first + term);
      sums = {fmaf(weight, values[term].x, sums.x), fmaf(weight, values[term].y, sums.y),
              fmaf(weight, values[term].z, sums.z), fmaf(weight, values[term].w, sums.w)};
    }
  }
}

/// Of the stretch at `first`, and of each kWarps-th after it.
__device__ float4 sum_stretches(const PoolCells& job, std::int64_t first, int end) {
  constexpr int kStep = kWarps * kStretch;
  // Lanes beyond the last channel read it again, and nothing reads their sums.
  const int channel = static_cast<int>(blockIdx.y * kChannels + threadIdx.x * PoolCells::kPack);
  const float* const features = job.features + lesser(channel, job.pitch() - PoolCells::kPack);
  const auto term_from = [&](std::int64_t place) {
    return place + threadIdx.x < end ? job.term_at(place + threadIdx.x) : PoolCells::Term();
  };
  float4 sums{};
  for (PoolCells::Term next = term_from(first); first < end; first += kStep) {
    const PoolCells::Term own = next;
    next = term_from(first + kStep);
    add_terms(features, own, lesser(kStretch, static_cast<int>(end - first)), sums);
  }
  return sums;
}

struct Pool {
  /// One for each warp that the cell has a stretch for.
  float4 shares[kWarps][kWarpSize];
  int share_count;
};

__global__ void __launch_bounds__(kWarpSize* kWarps)
    pool_cells(const __grid_constant__ PoolCells job) {
  __shared__ PoolCells::Places places[kCells];
  __shared__ Pool pools[kCells];
  const int thread = static_cast<int>(threadIdx.y * kWarpSize + threadIdx.x);
  const int cell = static_cast<int>(blockIdx.x * kCells + thread % kCells);
  const bool is_in_grid = cell < job.grid.columns;
  if (thread < kCells) {
    const PoolCells::Places own = is_in_grid ? job.places_of(cell) : PoolCells::Places{};
    places[thread] = own;
    pools[thread].share_count =
        divide_up(lesser(own.end - own.first, kWarps * kStretch), int{kStretch});
  }
  __syncthreads();

  for (int pool = 0; pool < kCells; ++pool) {
    const int share = static_cast<int>(threadIdx.y + pool) % kWarps;
    if (share < pools[pool].share_count) {
      pools[pool].shares[share][threadIdx.x] =
          sum_stretches(job, places[pool].first + share * kStretch, places[pool].end);
    }
  }
  __syncthreads();

  if (is_in_grid) {
    const Pool& pool = pools[thread % kCells];
    const int first_channel = static_cast<int>(blockIdx.y * kChannels);
    const int count = lesser(kChannels, job.channels - first_channel);
    float* const results = job.results_of(cell, first_channel);
    for (int channel = thread / kCells; channel < count; channel += kWarpSize * kWarps / kCells) {
      float sum = 0;
      for (int share = 0; share < pool.share_count; ++share) {
        sum += reinterpret_cast<const float*>(pool.shares[share])[channel];
      }
      results[std::int64_t{channel} * job.columns] = sum;
    }
  }
}

class CudaPooler final : public Mapper<PoolCells> {
 public:
  CudaPooler(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const PoolCells> jobs) override {
    for (const PoolCells& job : jobs) {
      if (job.channels > 0) {
        const dim3 blocks(divide_up(static_cast<int>(job.grid.columns), kCells),
                          divide_up(job.channels, kChannels));
        pool_cells<<<blocks, dim3(kWarpSize, kWarps), 0, stream_of(queue_)>>>(job);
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
