#include "core/cuda/cuda_support.hpp"
#include "core/fixed_vector.hpp"
#include "core/implementations.hpp"
#include "kernels/draw/marks.hpp"

// A thread block owns a tile of the picture, and each thread some of its 2x2 blocks. Marks are
// opaque, so of those that cover a block only the topmost is painted.

namespace zerohop {
namespace {

constexpr int kJobsPerLaunch = 16;
constexpr int kWarpSize = 32;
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

template <class Mark>
__device__ void paint_tile(const Touching<Mark>& touching, const PaintJob& job, const Rect& tile) {
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  for (int y = tile.top + 2 * warp; y < tile.bottom; y += 2 * kWarps) {
    for (int x = tile.left + 2 * lane; x < tile.right; x += 2 * kWarpSize) {
      if (const Mark* const mark = touching.topmost_at(x, y)) {
        mark->paint(job, x, y);
      }
    }
  }
}

template <class Mark>
__device__ void paint_all(const PaintJob& job, const Rect& tile) {
  __shared__ Touching<Mark> touching;
  // Earlier objects lie on top, so the last run is painted first.
  for (int end = job.objects.header->count; end > 0; end -= kThreads) {
    const int start = max(end - kThreads, 0);
    const int index = start + threadIdx.x;
    bool touches =
        index < end && !Mark::reach_of(job.objects.items[index], job).clipped_to(tile).is_empty();
    if (touches) {
      const Mark mark = Mark::of(job.objects.items[index], job);
      touches = !mark.area.clipped_to(tile).is_empty() && !mark.hole().covers(tile);
      touching.marks[threadIdx.x] = mark;
    }
    const unsigned vote = __ballot_sync(~0U, touches);
    if (threadIdx.x % kWarpSize == 0) {
      touching.votes[threadIdx.x / kWarpSize] = vote;
    }
    if (threadIdx.x == 0) {
      touching.warps = divide_up(end - start, int{kWarpSize});
    }
    if (__syncthreads_or(touches)) {
      paint_tile(touching, job, tile);
      __syncthreads();
    }
  }
}

__global__ void __launch_bounds__(kThreads) paint(const __grid_constant__ Jobs jobs) {
  const PaintJob& job = jobs[blockIdx.z];
  const int left = blockIdx.x * kTile.width;
  const int top = blockIdx.y * kTile.height;
  const Rect tile{left, top, left + kTile.width, top + kTile.height};
  paint_all<Outline>(job, tile);
  paint_all<Label>(job, tile);
}

class CudaPainter final : public Painter {
 public:
  CudaPainter(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const PaintJob> jobs) override {
    in_chunks<kJobsPerLaunch>(jobs, [this](const Jobs& chunk) {
      dim3 grid(1, 1, chunk.size);
      for (const PaintJob& job : chunk) {
        grid.x = std::max<unsigned>(grid.x, divide_up(job.canvas.size.width, kTile.width));
        grid.y = std::max<unsigned>(grid.y, divide_up(job.canvas.size.height, kTile.height));
      }
      paint<<<grid, kThreads, 0, stream_of(queue_)>>>(chunk);
      check_launch("draw a batch's objects");
    });
  }

 private:
  Queue& queue_;
};

const Provide<Painter, CudaPainter> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
