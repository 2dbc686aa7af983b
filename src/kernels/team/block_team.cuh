#pragma once

#include "core/cuda/warp.hpp"
#include "kernels/team/team.hpp"

namespace zerohop {

/// A block of threads as a team. SoloTeam says what each loop does.
struct BlockTeam {
  static constexpr int kThreads = 512;
  static constexpr int kWarps = kThreads / kWarpSize;
  /// The threads that share a row, so that 128 rows fill the block.
  static constexpr int kRowThreads = 4;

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

}  // namespace zerohop
