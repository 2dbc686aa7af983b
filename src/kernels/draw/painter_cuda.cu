#include "core/cuda/cuda_support.hpp"
#include "core/fixed_vector.hpp"
#include "core/implementations.hpp"
#include "kernels/draw/marks.hpp"

// A thread block owns a tile of the picture, and each thread some of its 2x2 blocks. A thread
// paints the marks that touch the tile one after another, so overlaps come out as on the CPU.

namespace zerohop {
namespace {

constexpr int kJobsPerLaunch = 16;
constexpr int kWarpSize = 32;
constexpr int kWarps = 8;
constexpr int kThreads = kWarps * kWarpSize;
constexpr int kTileSize = 128;

using Jobs = FixedVector<PaintJob, kJobsPerLaunch>;

template <class Mark>
__device__ void paint_in_tile(const Mark& mark, const PaintJob& job, const Rect& tile) {
  const Rect area = mark.area.clipped_to(tile);
  const int lane = threadIdx.x % kWarpSize;
  const int warp = threadIdx.x / kWarpSize;
  for (int y = tile.top + 2 * warp; y < area.bottom; y += 2 * kWarps) {
    for (int x = tile.left + 2 * lane; y >= area.top && x < area.right; x += 2 * kWarpSize) {
      mark.paint(job, x, y);
    }
  }
}

template <class Mark>
__device__ void paint_all(const PaintJob& job, const Rect& tile) {
  __shared__ Mark marks[kThreads];
  __shared__ unsigned touching[kWarps];
  const int count = job.objects.header->count;

  for (int start = 0; start < count; start += kThreads) {
    const int index = count - 1 - (start + static_cast<int>(threadIdx.x));
    bool touches = false;
    if (index >= 0) {
      const Mark mark = Mark::of(job.objects.items[index], job);
      touches = !mark.area.clipped_to(tile).is_empty() && !mark.hole().covers(tile);
      marks[threadIdx.x] = mark;
    }
    const unsigned vote = __ballot_sync(~0U, touches);
    if (threadIdx.x % kWarpSize == 0) {
      touching[threadIdx.x / kWarpSize] = vote;
    }
    __syncthreads();

    for (int warp = 0; warp < kWarps; ++warp) {
      for (unsigned left = touching[warp]; left != 0; left &= left - 1) {
        paint_in_tile(marks[warp * kWarpSize + __ffs(left) - 1], job, tile);
      }
    }
    __syncthreads();
  }
}

__global__ void __launch_bounds__(kThreads) paint(const __grid_constant__ Jobs jobs) {
  const PaintJob& job = jobs[blockIdx.z];
  const int left = blockIdx.x * kTileSize;
  const int top = blockIdx.y * kTileSize;
  const Rect tile{left, top, left + kTileSize, top + kTileSize};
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
        grid.x = std::max<unsigned>(grid.x, divide_up(job.canvas.size.width, kTileSize));
        grid.y = std::max<unsigned>(grid.y, divide_up(job.canvas.size.height, kTileSize));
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
