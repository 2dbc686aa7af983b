#include "core/cuda/cuda_support.hpp"
#include "core/fixed_vector.hpp"
#include "core/implementations.hpp"
#include "kernels/track/stream_table.hpp"
#include "kernels/track/track_frame.hpp"

namespace zerohop::track {
namespace {

constexpr int kThreads = 512;
constexpr int kWarpSize = 32;
constexpr int kWarps = kThreads / kWarpSize;
constexpr unsigned kWholeWarp = 0xFFFFFFFF;
/// The threads that share a row, so that 128 rows fill the block.
constexpr int kRowThreads = 4;
constexpr int kJobsPerLaunch = 32;

using Batch = FixedVector<FrameJob, kJobsPerLaunch>;
static_assert(sizeof(Batch) + sizeof(Tracker::Config) <= 4096, "too large for launch arguments");

/// A block of threads as a team. SoloTeam says what each loop does.
struct BlockTeam {
  int thread;
  /// One for each warp, in shared memory.
  int* warp_counts;

  template <class Body>
  __device__ void for_each(int count, const Body& body) const {
    for (int i = thread; i < count; i += kThreads) {
      body(i);
    }
    __syncthreads();
  }

  template <class Fold, class Term, class Finish>
  __device__ void fold_rows(int rows, int columns, Fold fold, const Term& term,
                            const Finish& finish) const {
    const int lane = thread % kRowThreads;
    // Threads with no row go round too, because a shuffle needs the whole warp.
    for (int first = 0; first < rows; first += kThreads / kRowThreads) {
      const int row = first + thread / kRowThreads;
      decltype(term(0, 0)) result = 0;
      if (row < rows) {
        for (int column = lane; column < columns; column += kRowThreads) {
          result = fold(result, term(row, column));
        }
      }
      __syncwarp();
      for (int distance = 1; distance < kRowThreads; distance *= 2) {
        result = fold(result, __shfl_xor_sync(kWholeWarp, result, distance));
      }
      if (row < rows && lane == 0) {
        finish(row, result);
      }
    }
    __syncthreads();
  }

  template <class Test>
  __device__ int select(int count, int* chosen, const Test& test) const {
    const int warp = thread / kWarpSize;
    const unsigned earlier_lanes = (1U << (thread % kWarpSize)) - 1;
    int total = 0;
    for (int first = 0; first < count; first += kThreads) {
      const int i = first + thread;
      const bool passed = i < count && test(i);
      const unsigned ballot = __ballot_sync(kWholeWarp, passed);
      if (earlier_lanes == 0) {
        warp_counts[warp] = __popc(ballot);
      }
      __syncthreads();
      int place = total + __popc(ballot & earlier_lanes);
      for (int other = 0; other < kWarps; ++other) {
        place += other < warp ? warp_counts[other] : 0;
        total += warp_counts[other];
      }
      if (passed) {
        chosen[place] = i;
      }
      __syncthreads();
    }
    return total;
  }

  __device__ static void raise(Rank& best, Rank offer) {
    atomicMax(reinterpret_cast<unsigned long long*>(&best), offer);
  }
};

/// There is a block for each job. That of a stream's first job does all of the stream's, in order.
__global__ void __launch_bounds__(kThreads, 1)
    track_streams(const __grid_constant__ Batch batch, const Tracker::Config config) {
  __shared__ int warp_counts[kWarps];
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
      track_streams<<<batch.size, kThreads, 0, stream_of(queue_)>>>(batch, config_);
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
