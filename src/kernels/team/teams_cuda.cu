#include "core/cuda/cuda_support.hpp"
#include "core/fixed_vector.hpp"
#include "kernels/team/block_team.cuh"
#include "kernels/team/jobs.hpp"

namespace zerohop {
namespace {

template <class Jobs>
__global__ void __launch_bounds__(BlockTeam::kThreads)
    run_teams(const __grid_constant__ Jobs jobs) {
  __shared__ int warp_counts[BlockTeam::kWarps];
  BlockTeam team{static_cast<int>(threadIdx.x), warp_counts};
  jobs[blockIdx.y].run(team, Share{static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x)});
}

template <class Job>
class CudaTeams final : public Teams<Job> {
 public:
  CudaTeams(Queue& queue, const typename Teams<Job>::Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const Job> jobs) override {
    constexpr int kArgumentBytes = 4000;
    in_chunks<kArgumentBytes / sizeof(Job)>(jobs, [this](const auto& chunk) {
      const dim3 grid(Job::kTeams, chunk.size);
      run_teams<<<grid, BlockTeam::kThreads, 0, stream_of(queue_)>>>(chunk);
      check_launch("read a network's results");
    });
  }

 private:
  Queue& queue_;
};

const ProvideAllTeams<CudaTeams> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
