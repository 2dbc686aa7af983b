#include "core/cuda/cuda_support.hpp"
#include "core/cuda/warp.hpp"
#include "core/fixed_vector.hpp"
#include "core/implementations.hpp"
#include "kernels/draw/figures.hpp"
#include "kernels/draw/marks.hpp"

// A thread block owns a tile of the picture, and each thread some of its 2x2 blocks. Marks are
// opaque, so of those that cover a block only the topmost is painted.

namespace zerohop {
namespace {

constexpr int kJobsPerLaunch = 16;
constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarpSize;
constexpr Size kTile{128, 64};

using Jobs = FixedVector<PaintJob, kJobsPerLaunch>;

/// Those of a run of objects' marks that touch the tile, the topmost first.
template <class Mark>
struct Touching {
  __device__ const Mark* topmost_at(int x, int y) const {
    for (int warp = 0; warp < warps; ++warp) {
      for (unsigned left = votes[warp]; left != 0; left &= left - 1) {
        if (const Mark& mark = marks[warp * kWarpSize + __ffs(left) - 1]; mark.covers(x, y)) {
          return &mark;
        }
      }
    }
    return nullptr;
  }

  Mark marks[kThreads];
  unsigned votes[kWarps];
  int warps;
};

/// One thread's blocks of a tile. They are the same in every loop, so it needs no barrier.
struct OwnBlocks {
  Rect area;

  template <class Paint>
  __device__ void for_each_block(const Rect& part, const Paint& paint) const {
    if (part.is_empty()) {
      return;
    }
    const int lane = threadIdx.x % kWarpSize;
    const int warp = threadIdx.x / kWarpSize;
    for (int y = area.top + 2 * warp; y < part.bottom; y += 2 * kWarps) {
      for (int x = area.left + 2 * lane; x < part.right; x += 2 * kWarpSize) {
        if (y >= part.top && x >= part.left) {
          paint(x, y);
        }
      }
    }
  }
};

template <class Mark>
__device__ void paint_all(const PaintJob& job, const Rect& tile) {
  __shared__ Touching<Mark> touching;
  // Earlier objects lie on top, so the last run is painted first.
  for (int end = Mark::count(job); end > 0; end -= kThreads) {
    const int start = max(end - kThreads, 0);
    const int index = start + threadIdx.x;
    bool touches = index < end && !Mark::reach_of(index, job).clipped_to(tile).is_empty();
    if (touches) {
      const Mark mark = Mark::of(index, job);
      touches = !mark.area.clipped_to(tile).is_empty() && !mark.hole().covers(tile);
      touching.marks[threadIdx.x] = mark;
    }
    const unsigned vote = __ballot_sync(kWholeWarp, touches);
    if (threadIdx.x % kWarpSize == 0) {
      touching.votes[threadIdx.x / kWarpSize] = vote;
    }
    if (threadIdx.x == 0) {
      touching.warps = divide_up(end - start, int{kWarpSize});
    }
    if (__syncthreads_or(touches)) {
      OwnBlocks{tile}.for_each_block(tile, [&](int x, int y) {
        if (const Mark* const mark = touching.topmost_at(x, y)) {
          mark->paint(job, x, y);
        }
      });
      __syncthreads();
    }
  }
}

__device__ Rect own_tile() {
  const int left = blockIdx.x * kTile.width;
  const int top = blockIdx.y * kTile.height;
  return {left, top, left + kTile.width, top + kTile.height};
}

// Figures need more registers, which plain boxes should not pay for.
template <bool kHasDetails>
__global__ void __launch_bounds__(kThreads) paint(const __grid_constant__ Jobs jobs) {
  const PaintJob& job = jobs[blockIdx.z];
  const Rect tile = own_tile();
  if constexpr (kHasDetails) {
    const OwnBlocks brush{tile.clipped_to(bounds_of(job.canvas))};
    if (!brush.area.is_empty()) {
      Figures<OwnBlocks>(job, brush).paint_all();
    }
  }
  paint_all<Outline>(job, tile);
  paint_all<Label>(job, tile);
}

__global__ void __launch_bounds__(kThreads) paint_overlays(const __grid_constant__ Jobs jobs) {
  const PaintJob& job = jobs[blockIdx.z];
  const Rect tile = own_tile();
  const OwnBlocks brush{tile.clipped_to(bounds_of(job.canvas))};
  if (!brush.area.is_empty()) {
    Figures<OwnBlocks>(job, brush).paint_overlay();
  }
  paint_all<Caption>(job, tile);
}

dim3 grid_for(const Jobs& jobs) {
  dim3 grid(1, 1, jobs.size);
  for (const PaintJob& job : jobs) {
    grid.x = std::max<unsigned>(grid.x, divide_up(job.canvas.size.width, kTile.width));
    grid.y = std::max<unsigned>(grid.y, divide_up(job.canvas.size.height, kTile.height));
  }
  return grid;
}

class CudaPainter final : public Painter {
 public:
  CudaPainter(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const PaintJob> jobs) override {
    in_chunks<kJobsPerLaunch>(jobs, [this](const Jobs& chunk) {
      auto* kernel = paint<false>;
      for (const PaintJob& job : chunk) {
        kernel = job.details.data != nullptr ? paint<true> : kernel;
      }
      kernel<<<grid_for(chunk), kThreads, 0, stream_of(queue_)>>>(chunk);
      check_launch("draw a batch's objects");
    });
  }

  void enqueue_overlays(std::span<const PaintJob> jobs) override {
    in_chunks<kJobsPerLaunch>(jobs, [this](const Jobs& chunk) {
      paint_overlays<<<grid_for(chunk), kThreads, 0, stream_of(queue_)>>>(chunk);
      check_launch("draw a batch's lines and zones");
    });
  }

 private:
  Queue& queue_;
};

const Provide<Painter, CudaPainter> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
