#include <algorithm>
#include <numbers>

#include <cuda_pipeline_primitives.h>

#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/tensor_cores.cuh"
#include "engine/cuda/walk.cuh"

// After Dao, "FlashAttention-2", 2023: the scores never leave the registers. A warp keeps 16
// queries while tiles of keys and values pass through shared memory, and it scales its sums down
// whenever a larger score turns up.
//
// Of each 16x8 product, a lane holds two neighbouring columns in each of two rows, eight apart.

namespace zerohop::native {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarpThreads;
constexpr int kBlockQueries = kWarps * kProductRows;
/// Of keys, of depth or of columns: what one load from shared memory spans each way.
constexpr int kSpan = 16;

/// One head's tokens.
struct Matrix {
  explicit Matrix(const Operand& operand)
      : data(static_cast<__half*>(operand.data)), item_stride(operand.item_stride) {
    const int down = operand.layout.shape.rank() - 2;
    rows = operand.layout.shape[down];
    columns = operand.layout.shape[down + 1];
    row_stride = operand.layout.strides[down];
  }

  __device__ void move_to_head(int offset) { data += blockIdx.y * item_stride + offset; }
  __device__ __half* at(int row, int column) const { return data + (row * row_stride + column); }
  __device__ bool contains(int row, int column) const { return row < rows && column < columns; }

  __half* data;
  std::int64_t item_stride;
  int rows;
  int columns;
  int row_stride;
};

/// Some tokens in shared memory. A row is a little longer than it need be, to spread the rows over
/// the banks.
template <int Rows, int Columns>
struct alignas(16) Tile {
  /// Past its edges the matrix repeats. Any finite values would do, for they meet zeros.
  __device__ void start_loading(const Matrix& matrix, int first_row) {
    constexpr int kRuns = Columns / kGroup;
#pragma unroll
    for (int round = 0; round < Rows * kRuns / kThreads; ++round) {
      const int row = round * (kThreads / kRuns) + threadIdx.x / kRuns;
      const int column = threadIdx.x % kRuns * kGroup;
      __pipeline_memcpy_async(
          &elements[row][column],
          matrix.at(min(first_row + row, matrix.rows - 1), min(column, matrix.columns - kGroup)),
          sizeof(uint4));
    }
  }

  /// As the right side of two products, with its rows as their columns.
  __device__ uint4 keys_at(int row, int column) const {
    const int lane = threadIdx.x % kWarpThreads;
    uint4 parts;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(parts.x), "=r"(parts.y), "=r"(parts.z), "=r"(parts.w)
                 : "r"(address_of(row + lane / 16 * 8 + lane % 8, column + lane / 8 % 2 * 8))
                 : "memory");
    return parts;
  }

  /// The same with its rows as their terms.
  __device__ uint4 values_at(int row, int column) const {
    const int lane = threadIdx.x % kWarpThreads;
    uint4 parts;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(parts.x), "=r"(parts.y), "=r"(parts.z), "=r"(parts.w)
                 : "r"(address_of(row + lane % 16, column + lane / 16 * 8))
                 : "memory");
    return parts;
  }

  __device__ unsigned address_of(int row, int column) const {
    return static_cast<unsigned>(__cvta_generic_to_shared(&elements[row][column]));
  }

  __half elements[Rows][Columns + kGroup];
};

/// Calls `visit(half, column, value)` for a lane's part of a 16x16 product. `half` is 0 for its
/// upper row and 1 for its lower.
template <class Visit>
__device__ void for_each_sum(RoundSums& sums, const Visit& visit) {
#pragma unroll
  for (int index = 0; index < 4; ++index) {
    const int column = threadIdx.x % kQuarters * 2 + index % 2;
    visit(index / 2, column, sums.first[index]);
    visit(index / 2, column + kSpan / 2, sums.second[index]);
  }
}

__device__ unsigned as_pair(float low, float high) {
  const __half2 pair = __floats2half2_rn(low, high);
  return reinterpret_cast<const unsigned&>(pair);
}

/// The result of one product is laid out just as the left side of the next.
__device__ LanePixels as_left_side(const RoundSums& sums) {
  const auto& [first, second] = sums;
  return {{as_pair(first[0], first[1]), as_pair(second[0], second[1])},
          {as_pair(first[2], first[3]), as_pair(second[2], second[3])}};
}

__device__ float power_of_two(float exponent) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(exponent));
  return power;
}

/// A lane's part of its warp's queries, and of their results so far.
template <int Depth, int Columns, int Keys>
class Queries {
 public:
  /// `scale` turns a score into a power of two.
  __device__ Queries(const Matrix& queries, int first_row, float scale)
      : row_(first_row + threadIdx.x % kWarpThreads / kQuarters), scale_(scale) {
    const auto pair_at = [&](int row, int column) {
      column += threadIdx.x % kQuarters * 2;
      return queries.contains(row, column) ? *reinterpret_cast<unsigned*>(queries.at(row, column))
                                           : 0;
    };
#pragma unroll
    for (int span = 0; span < Depth / kSpan; ++span) {
      const int left = span * kSpan;
      const int right = left + kSpan / 2;
      terms_[span] = {{pair_at(row_, left), pair_at(row_, right)},
                      {pair_at(row_ + kLowerRow, left), pair_at(row_ + kLowerRow, right)}};
    }
  }

  /// Takes in the first `count` tokens of the tiles.
  template <bool kIsWhole>
  __device__ void attend(const Tile<Keys, Depth>& keys, const Tile<Keys, Columns>& values,
                         int count) {
    RoundSums scores[Keys / kSpan] = {};
    const auto for_each_span = [&](const auto& visit) {
#pragma unroll
      for (int first = 0; first < Keys; first += kSpan) {
        if (kIsWhole || first < count) {
          visit(first, scores[first / kSpan]);
        }
      }
    };

    float largest[2] = {largest_[0], largest_[1]};
    for_each_span([&](int first, RoundSums& span) {
#pragma unroll
      for (int depth = 0; depth < Depth; depth += kSpan) {
        span.add(terms_[depth / kSpan], keys.keys_at(first, depth));
      }
      for_each_sum(span, [&](int half, int column, float& score) {
        score = kIsWhole || first + column < count ? score : -INFINITY;
        largest[half] = fmaxf(largest[half], score);
      });
    });
    raise_largest(largest);

    const float shifts[2] = {-largest_[0] * scale_, -largest_[1] * scale_};
    for_each_span([&](int first, RoundSums& span) {
      for_each_sum(span, [&](int half, int /*column*/, float& score) {
        score = power_of_two(fmaf(score, scale_, shifts[half]));
        totals_[half] += score;
      });
      const LanePixels shares = as_left_side(span);
#pragma unroll
      for (int column = 0; column < Columns; column += kSpan) {
        sums_[column / kSpan].add(shares, values.values_at(first, column));
      }
    });
  }

  __device__ void store(const Matrix& output) {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      totals_[half] += __shfl_xor_sync(~0U, totals_[half], 1);
      const float share = 1 / (totals_[half] + __shfl_xor_sync(~0U, totals_[half], 2));
      const auto store_pair = [&](int column, const float (&sums)[4]) {
        column += threadIdx.x % kQuarters * 2;
        if (const int row = row_ + half * kLowerRow; output.contains(row, column)) {
          *reinterpret_cast<unsigned*>(output.at(row, column)) =
              as_pair(sums[2 * half] * share, sums[2 * half + 1] * share);
        }
      };
#pragma unroll
      for (int column = 0; column < Columns; column += kSpan) {
        store_pair(column, sums_[column / kSpan].first);
        store_pair(column + kSpan / 2, sums_[column / kSpan].second);
      }
    }
  }

 private:
  /// From each lane's own largest score in each row. Four lanes share a row.
  __device__ void raise_largest(const float (&own)[2]) {
    float shrinks[2];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float largest = fmaxf(own[half], __shfl_xor_sync(~0U, own[half], 1));
      largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, 2));
      shrinks[half] = power_of_two((largest_[half] - largest) * scale_);
      largest_[half] = largest;
      totals_[half] *= shrinks[half];
    }
#pragma unroll
    for (RoundSums& span : sums_) {
      for_each_sum(span, [&](int half, int /*column*/, float& sum) { sum *= shrinks[half]; });
    }
  }

  int row_;
  float scale_;
  LanePixels terms_[Depth / kSpan];
  RoundSums sums_[Columns / kSpan] = {};
  float largest_[2] = {-INFINITY, -INFINITY};
  /// Of this lane's shares alone.
  float totals_[2] = {};
};

/// `Depth` and `Columns` are at least those of the keys and of the values.
template <int Depth, int Columns, int Keys>
__global__ void __launch_bounds__(kThreads)
    attend_heads(Walk<4> heads, Matrix output, Matrix queries, Matrix keys, Matrix values,
                 float scale) {
  __shared__ Tile<Keys, Depth> key_tiles[2];
  __shared__ Tile<Keys, Columns> value_tiles[2];
  const unsigned blocks = divide_up(queries.rows, kBlockQueries);
  const std::array<int, 4> at = heads.offsets(blockIdx.x / blocks);
  output.move_to_head(at[0]);
  queries.move_to_head(at[1]);
  keys.move_to_head(at[2]);
  values.move_to_head(at[3]);
  const auto start_loading = [&](int slot, int first) {
    key_tiles[slot].start_loading(keys, first);
    value_tiles[slot].start_loading(values, first);
    __pipeline_commit();
  };

  start_loading(0, 0);
  const int first_row =
      blockIdx.x % blocks * kBlockQueries + threadIdx.x / kWarpThreads * kProductRows;
  const bool has_work = first_row < queries.rows;
  Queries<Depth, Columns, Keys> own(queries, first_row, scale);
  for (int first = 0, slot = 0; first < keys.rows; first += Keys, slot ^= 1) {
    // After this the tiles are here, and every warp has left the others.
    __pipeline_wait_prior(0);
    __syncthreads();
    const int count = keys.rows - first;
    if (count > Keys) {
      start_loading(slot ^ 1, first + Keys);
    }
    if (has_work && count >= Keys) {
      own.template attend<true>(key_tiles[slot], value_tiles[slot], count);
    } else if (has_work) {
      own.template attend<false>(key_tiles[slot], value_tiles[slot], count);
    }
  }
  own.store(output);
}

auto kernel_for(int depth, int columns) {
  if (std::max(depth, columns) > 64) {
    return attend_heads<Attend::kMostDepth, Attend::kMostDepth, 32>;
  }
  if (depth > 32) {
    return attend_heads<64, 64, 64>;
  }
  return columns > 32 ? attend_heads<32, 64, 64> : attend_heads<32, 32, 64>;
}

}  // namespace

void launch(const Attend& attend, const Operands& operands, cudaStream_t stream) {
  const Operand& output = operands.output;
  std::vector<Layout> corners{corners_of(output.layout)};
  for (const Operand& input : operands.inputs) {
    corners.push_back(corners_of(input.layout));
  }
  const Walk<4> heads(corners);
  const Matrix queries(operands.inputs[Attend::Queries]);
  const Matrix values(operands.inputs[Attend::Values]);
  const dim3 grid(heads.places * divide_up(queries.rows, kBlockQueries), operands.batch);
  kernel_for(queries.columns, values.columns)<<<grid, kThreads, 0, stream>>>(
      heads, Matrix(output), queries, Matrix(operands.inputs[Attend::Keys]), values,
      attend.scale * std::numbers::log2e_v<float>);
  check_launch("attend");
}

}  // namespace zerohop::native
