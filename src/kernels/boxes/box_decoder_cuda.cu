#include <bit>

#include "core/cuda/cuda_support.hpp"
#include "core/cuda/warp.hpp"
#include "core/fixed_vector.hpp"
#include "core/implementations.hpp"
#include "kernels/boxes/box_decoder.hpp"

namespace zerohop {
namespace {

/// With these, a launch's arguments stay under 4 KB.
constexpr int kJobsPerLaunch = 48;
constexpr int kCollectThreads = 128;
constexpr int kSelectThreads = 512;
constexpr int kSharedKeys = 4096;

using Jobs = FixedVector<ResultJob, kJobsPerLaunch>;

/// Each array holds one run for each item of the batch.
struct Workspace {
  int* counts;
  /// A run's length is a power of two, for the sort.
  SortKey* keys;
  int keys_per_item;
  /// By the candidate's index.
  Candidate* candidates;
  Candidate* kept;
};

// The atomic decides only where a key waits for the sort, which then fixes the order.
__global__ void collect(const Head head, const Selection selection, const int* class_ids,
                        const Workspace work) {
  const int index = blockIdx.x * kCollectThreads + threadIdx.x;
  const std::int64_t item = blockIdx.y;
  Candidate found;
  if (index < head.candidates && read_candidate(head, selection, class_ids, item, index, found)) {
    work.candidates[item * head.candidates + index] = found;
    const int slot = atomicAdd(&work.counts[item], 1);
    work.keys[item * work.keys_per_item + slot] = sort_key(found.score, index);
  }
}

/// A bitonic sort by the whole block, largest first. `count` is a power of two.
__device__ void sort_descending(SortKey* keys, int count) {
  for (int run = 2; run <= count; run *= 2) {
    for (int gap = run / 2; gap > 0; gap /= 2) {
      for (int pair = threadIdx.x; pair < count / 2; pair += kSelectThreads) {
        const int low = 2 * pair - (pair & (gap - 1));
        const SortKey first = keys[low];
        const SortKey second = keys[low + gap];
        if ((first < second) == ((low & run) == 0)) {
          keys[low] = second;
          keys[low + gap] = first;
        }
      }
      __syncthreads();
    }
  }
}

/// The lowest thread of the block for which `flag` holds, or -1.
__device__ int first_thread_with(bool flag) {
  __shared__ unsigned votes[kSelectThreads / kWarpSize];
  const unsigned vote = __ballot_sync(kWholeWarp, flag);
  if (threadIdx.x % kWarpSize == 0) {
    votes[threadIdx.x / kWarpSize] = vote;
  }
  __syncthreads();
  int first = -1;
  for (int warp = kSelectThreads / kWarpSize - 1; warp >= 0; --warp) {
    if (votes[warp] != 0) {
      first = warp * kWarpSize + __ffs(votes[warp]) - 1;
    }
  }
  __syncthreads();
  return first;
}

/// Each thread takes one of the next candidates in order. Those that no kept box hides then take
/// turns: the best is kept and hides others, until none is left. Returns how many were kept.
__device__ int suppress(const SortKey* keys, int count, const Candidate* candidates,
                        const Selection& selection, Candidate* kept) {
  int kept_count = 0;
  for (int start = 0; start < count && kept_count < selection.max_objects;
       start += kSelectThreads) {
    const int rank = start + threadIdx.x;
    bool alive = rank < count;
    const Candidate own = alive ? candidates[index_of(keys[rank])] : Candidate{};
    alive = alive && !(selection.is_rotated && is_beaten(own, rank, keys, candidates, selection));
    for (int earlier = 0; alive && earlier < kept_count; ++earlier) {
      alive = !suppresses(kept[earlier], own, selection);
    }
    while (kept_count < selection.max_objects) {
      const int winner = first_thread_with(alive);
      if (winner < 0) {
        break;
      }
      if (threadIdx.x == winner) {
        kept[kept_count] = own;
        alive = false;
      }
      __syncthreads();
      alive = alive && !suppresses(kept[kept_count], own, selection);
      ++kept_count;
    }
  }
  return kept_count;
}

__global__ void __launch_bounds__(kSelectThreads)
    select_objects(const __grid_constant__ Jobs jobs, const Selection selection,
                   const Workspace work, const int candidates_per_item, const int first_item) {
  __shared__ SortKey shared_keys[kSharedKeys];
  const std::int64_t item = first_item + blockIdx.x;
  const int count = work.counts[item];
  int padded = 1;
  while (padded < count) {
    padded *= 2;
  }

  SortKey* const collected = work.keys + item * work.keys_per_item;
  SortKey* const keys = padded <= kSharedKeys ? shared_keys : collected;
  for (int slot = threadIdx.x; slot < padded; slot += kSelectThreads) {
    keys[slot] = slot < count ? collected[slot] : 0;
  }
  __syncthreads();
  sort_descending(keys, padded);

  Candidate* const kept = work.kept + item * selection.max_objects;
  const int kept_count =
      suppress(keys, count, work.candidates + item * candidates_per_item, selection, kept);

  const ResultJob& job = jobs[blockIdx.x];
  for (int index = threadIdx.x; index < kept_count; index += kSelectThreads) {
    job.objects.items[index] = to_object(kept[index], selection, job.mapping);
  }
  if (threadIdx.x == 0) {
    *job.objects.header = {kept_count, selection.confidence};
  }
}

class CudaBoxDecoder final : public BoxDecoder {
 public:
  CudaBoxDecoder(Queue& queue, const Config& config)
      : queue_(queue),
        config_(config),
        keys_per_item_(std::bit_ceil(static_cast<unsigned>(config.head.candidates))),
        class_ids_(queue.upload(std::as_bytes(std::span(config.class_ids)))),
        counts_(for_each_item<int>(1)),
        keys_(for_each_item<SortKey>(keys_per_item_)),
        candidates_(for_each_item<Candidate>(config.head.candidates)),
        kept_(for_each_item<Candidate>(config.selection.max_objects)) {}

  void enqueue(std::span<const ResultJob> jobs) override {
    const cudaStream_t stream = stream_of(queue_);
    const Head& head = config_.head;
    const Workspace work{counts_.as<int>(), keys_.as<SortKey>(), keys_per_item_,
                         candidates_.as<Candidate>(), kept_.as<Candidate>()};

    check(cudaMemsetAsync(work.counts, 0, counts_.size(), stream), "clear the candidates");
    const dim3 grid(divide_up(head.candidates, kCollectThreads), jobs.size());
    collect<<<grid, kCollectThreads, 0, stream>>>(head, config_.selection, class_ids_.as<int>(),
                                                  work);
    check_launch("score the candidates");

    int first_item = 0;
    in_chunks<kJobsPerLaunch>(jobs, [&](const Jobs& chunk) {
      select_objects<<<chunk.size, kSelectThreads, 0, stream>>>(chunk, config_.selection, work,
                                                                head.candidates, first_item);
      check_launch("suppress overlapping boxes");
      first_item += chunk.size;
    });
  }

  const Candidate* kept(int item) const override {
    return kept_.as<Candidate>() + std::int64_t{item} * config_.selection.max_objects;
  }

 private:
  template <class T>
  Buffer for_each_item(int count) const {
    return queue_.device().allocate(sizeof(T) * count * config_.batch, Purpose::Device);
  }

  Queue& queue_;
  Config config_;
  int keys_per_item_;
  Buffer class_ids_;
  Buffer counts_;
  Buffer keys_;
  Buffer candidates_;
  Buffer kept_;
};

const Provide<BoxDecoder, CudaBoxDecoder> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
