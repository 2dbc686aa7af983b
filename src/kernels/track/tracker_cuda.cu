#include "core/cuda/cuda_support.hpp"
#include "core/fixed_vector.hpp"
#include "core/implementations.hpp"
#include "kernels/team/block_team.cuh"
#include "kernels/track/stream_table.hpp"
#include "kernels/track/track_frame.hpp"

namespace zerohop::track {
namespace {

constexpr int kJobsPerLaunch = 32;

using Batch = FixedVector<FrameJob, kJobsPerLaunch>;
static_assert(sizeof(Batch) + sizeof(Tracker::Config) <= 4096, "too large for launch arguments");

/// There is a block for each job. That of a stream's first job does all of the stream's, in order.
__global__ void __launch_bounds__(BlockTeam::kThreads, 1)
    track_streams(const __grid_constant__ Batch batch, const Tracker::Config config) {
  __shared__ int warp_counts[BlockTeam::kWarps];
  BlockTeam team{static_cast<int>(threadIdx.x), warp_counts};
  const int own = static_cast<int>(blockIdx.x);
  for (int i = 0; i < batch.size; ++i) {
    if (batch[i].job.stream != batch[own].job.stream) {
      continue;
    }
    if (i < own) {
      return;
    }
    track_frame(team, batch[i], config);
  }
}

class CudaTracker final : public Tracker {
 public:
  CudaTracker(Queue& queue, const Config& config)
      : queue_(queue), config_(config), streams_(queue, config) {}

  void start_stream(int stream) override { streams_.start(stream); }
  std::int64_t end_stream(int stream) override { return streams_.end(stream); }

  void enqueue(std::span<const TrackJob> jobs) override {
    in_chunks<kJobsPerLaunch>(jobs, [this](const auto& chunk) {
      Batch batch;
      for (const TrackJob& job : chunk) {
        batch.items[batch.size++] = streams_.prepare(job);
      }
      track_streams<<<batch.size, BlockTeam::kThreads, 0, stream_of(queue_)>>>(batch, config_);
      check_launch("track objects");
    });
  }

 private:
  Queue& queue_;
  Config config_;
  StreamTable streams_;
};

const Provide<Tracker, CudaTracker> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop::track
