#include <algorithm>

#include "core/cuda/cuda_support.hpp"
#include "core/fixed_vector.hpp"
#include "kernels/map/jobs.hpp"

namespace zerohop {
namespace {

constexpr int kJobsPerLaunch = 8;
constexpr int kThreads = 256;
/// Enough to fill any GPU. In a larger job each thread takes several cells.
constexpr std::int64_t kMostBlocks = 4096;

template <class Job>
using Jobs = FixedVector<Job, kJobsPerLaunch>;

template <class Job>
__global__ void __launch_bounds__(kThreads) run_cells(const __grid_constant__ Jobs<Job> jobs) {
  const Job& job = jobs[blockIdx.y];
  const std::int64_t cells = job.grid.cells();
  const std::int64_t step = gridDim.x * kThreads;
  for (std::int64_t cell = blockIdx.x * kThreads + threadIdx.x; cell < cells; cell += step) {
    job.run(cell / job.grid.columns, cell % job.grid.columns);
  }
}

template <class Job>
class CudaMapper final : public Mapper<Job> {
  static_assert(sizeof(Jobs<Job>) <= 4096, "the jobs must fit a kernel's arguments");

 public:
  CudaMapper(Queue& queue, const typename Mapper<Job>::Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const Job> jobs) override {
    in_chunks<kJobsPerLaunch>(jobs, [this](const Jobs<Job>& chunk) {
      // A launch needs a block even when every tensor is empty.
      std::int64_t blocks = 1;
      for (const Job& job : chunk) {
        blocks = std::max(blocks, divide_up<std::int64_t>(job.grid.cells(), kThreads));
      }
      const dim3 grid(static_cast<unsigned>(std::min(blocks, kMostBlocks)), chunk.size);
      run_cells<Job><<<grid, kThreads, 0, stream_of(queue_)>>>(chunk);
      check_launch("work on a batch of images or tensors");
    });
  }

 private:
  Queue& queue_;
};

class CudaClearer final : public Mapper<ClearJob> {
 public:
  CudaClearer(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const ClearJob> jobs) override {
    for (const ClearJob& job : jobs) {
      check(cudaMemsetAsync(job.words, 0, job.grid.cells() * sizeof(int), stream_of(queue_)),
            "clear memory");
    }
  }

 private:
  Queue& queue_;
};

const ProvideAllMappers<CudaMapper> kProvided(DeviceKind::Cuda);
const Provide<Mapper<ClearJob>, CudaClearer> kClearing(DeviceKind::Cuda);
// The CPU has tuned forms of these.
const ProvideForEach<Mapper, CudaMapper, flow::MakeGrey, flow::Halve, flow::RankCorners> kFlow(
    DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
