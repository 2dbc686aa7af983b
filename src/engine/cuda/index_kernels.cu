#include <cstdint>

#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/walk.cuh"

namespace zerohop::native {
namespace {

constexpr int kRankThreads = 1024;
constexpr int kDigitBits = 8;
constexpr int kDigits = 1 << kDigitBits;
/// Sorting this many more keys than are wanted costs less than another pass over the line.
constexpr int kSpareKeys = 256;

struct Line {
  /// The block's threads share the calls of `visit(key)`.
  template <class Visit>
  __device__ void for_each_key(const Visit& visit) const {
#pragma unroll 4
    for (int place = threadIdx.x; place < length; place += kRankThreads) {
      visit(Rank::key_of(elements.read<1>(start + place * stride)[0], place));
    }
  }

  Elements elements;
  int stride;
  int length;
  int start = 0;
};

/// The keys that begin with some digits, among which is the last that is wanted.
struct Bucket {
  /// Those digits, and then zeros.
  std::uint64_t lowest;
  /// How many keys are larger than all of these.
  int above;
  int size;
};

/// A key that `count` of the line's keys reach, and at most kSpareKeys more. Each pass finds one
/// digit of it.
__device__ std::uint64_t find_threshold(const Line& line, int count) {
  __shared__ int tallies[kDigits];
  __shared__ Bucket found;
  const int digit = threadIdx.x;
  Bucket bucket{0, 0, line.length};
  for (int shift = 64 - kDigitBits; bucket.above + bucket.size > count + kSpareKeys;
       shift -= kDigitBits) {
    if (digit < kDigits) {
      tallies[digit] = 0;
    }
    __syncthreads();
    line.for_each_key([&](std::uint64_t key) {
      if (const std::uint64_t rest = (key ^ bucket.lowest) >> shift; rest < kDigits) {
        atomicAdd(&tallies[rest], 1);
      }
    });
    __syncthreads();
    if (digit < kDigits && tallies[digit] > 0) {
      int above = bucket.above;
      for (int larger = digit + 1; larger < kDigits; ++larger) {
        above += tallies[larger];
      }
      if (above < count && above + tallies[digit] >= count) {
        found = {bucket.lowest | static_cast<std::uint64_t>(digit) << shift, above, tallies[digit]};
      }
    }
    __syncthreads();
    bucket = found;
  }
  return bucket.lowest;
}

/// A block takes each line. Its candidates are gathered in any order, but no two are equal, so how
/// many are larger gives each its place.
__global__ void __launch_bounds__(kRankThreads)
    rank_lines(Walk<2> starts, Elements output, int output_stride, int count, Line line) {
  __shared__ std::uint64_t candidates[Rank::kMostPlaces + kSpareKeys];
  __shared__ int gathered;
  const std::array<int, 2> at = starts.offsets(blockIdx.x);
  line.start = at[1];
  if (threadIdx.x == 0) {
    gathered = 0;
  }
  __syncthreads();

  const std::uint64_t threshold = find_threshold(line, count);
  line.for_each_key([&](std::uint64_t key) {
    if (key >= threshold) {
      candidates[atomicAdd(&gathered, 1)] = key;
    }
  });
  __syncthreads();

  for (int index = threadIdx.x; index < gathered; index += kRankThreads) {
    const std::uint64_t key = candidates[index];
    int larger = 0;
#pragma unroll 8
    for (int other = 0; other < gathered; ++other) {
      larger += candidates[other] > key ? 1 : 0;
    }
    if (larger < count) {
      output.write<1>(at[0] + larger * output_stride, {{static_cast<float>(Rank::place_of(key))}});
    }
  }
}

__global__ void pick_elements(Walk<3> walk, Elements output, Elements values, Elements indices,
                              int stride, int extent) {
  if (job_index() < walk.places) {
    const std::array<int, 3> at = walk.offsets(job_index());
    const int place = Pick::place_of(indices.read<1>(at[2])[0], extent);
    output.write(at[0], values.read<1>(at[1] + place * stride));
  }
}

}  // namespace

void launch(const Rank& rank, const Operands& operands, cudaStream_t stream) {
  const Layout& input = operands.inputs[0].layout;
  const Layout& output = operands.output.layout;
  const int axis = rank.axis;
  const Walk<2> starts({line_starts(output, axis), line_starts(input, axis)});
  const Line line{Elements(operands.inputs[0]), static_cast<int>(input.strides[axis]),
                  static_cast<int>(input.shape[axis])};
  rank_lines<<<dim3(starts.places, operands.batch), kRankThreads, 0, stream>>>(
      starts, Elements(operands.output), output.strides[axis], output.shape[axis], line);
  check_launch("find the largest elements");
}

void launch(const Pick& pick, const Operands& operands, cudaStream_t stream) {
  const Operand& values = operands.inputs[Pick::Values];
  const Operand& indices = operands.inputs[Pick::Indices];
  const Layout& output = operands.output.layout;
  const Layout starts{output.shape, with_extent(values.layout.strides, pick.axis, 0)};
  const Walk<3> walk({output, starts, indices.layout});
  pick_elements<<<grid_for(walk.places, operands.batch), kBlockThreads, 0, stream>>>(
      walk, Elements(operands.output), Elements(values), Elements(indices),
      values.layout.strides[pick.axis], values.layout.shape[pick.axis]);
  check_launch("gather elements");
}

}  // namespace zerohop::native
