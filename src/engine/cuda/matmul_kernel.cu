#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/walk.cuh"

// For the products that are neither a dense layer nor fused attention. It takes any strides and
// either type, and leaves the tensor cores alone.

namespace zerohop::native {
namespace {

/// A block works out a square tile of the result, and each thread a square patch of that.
constexpr int kTile = 64;
constexpr int kPatch = 4;
constexpr int kTileDepth = 16;
static_assert((kTile / kPatch) * (kTile / kPatch) == kBlockThreads);

/// The rows of the left matrix, or the columns of the right one.
struct Lines {
  Elements elements;
  int count;
  int line_stride;
  int term_stride;
};

/// A row is a patch longer than it need be, to spread it over the banks of shared memory.
using Tile = float[kTileDepth][kTile + kPatch];

__device__ void load_tile(const Lines& lines, int start, int first_line, int first_term, int depth,
                          Tile& tile) {
  const bool terms_are_inner = lines.term_stride < lines.line_stride;
#pragma unroll
  for (int round = 0; round < kTile * kTileDepth / kBlockThreads; ++round) {
    const int index = round * kBlockThreads + threadIdx.x;
    const int line = terms_are_inner ? index / kTileDepth : index % kTile;
    const int term = terms_are_inner ? index % kTileDepth : index / kTile;
    const int offset =
        start + (first_line + line) * lines.line_stride + (first_term + term) * lines.term_stride;
    const bool is_inside = first_line + line < lines.count && first_term + term < depth;
    tile[term][line] = is_inside ? lines.elements.read<1>(offset)[0] : 0;
  }
}

__global__ void multiply_matrices(Walk<3> matrices, Elements output, int row_stride,
                                  int column_stride, Lines rows, Lines columns, int depth) {
  __shared__ alignas(sizeof(Floats<kPatch>)) Tile left;
  __shared__ alignas(sizeof(Floats<kPatch>)) Tile right;
  const int across = divide_up(columns.count, kTile);
  const int down = divide_up(rows.count, kTile);
  const int first_column = blockIdx.x % across * kTile;
  const int first_row = blockIdx.x / across % down * kTile;
  const std::array<int, 3> start = matrices.offsets(blockIdx.x / across / down);
  const int x = threadIdx.x % (kTile / kPatch) * kPatch;
  const int y = threadIdx.x / (kTile / kPatch) * kPatch;

  float sums[kPatch * kPatch] = {};
  for (int first_term = 0; first_term < depth; first_term += kTileDepth) {
    load_tile(rows, start[1], first_row, first_term, depth, left);
    load_tile(columns, start[2], first_column, first_term, depth, right);
    __syncthreads();
#pragma unroll
    for (int term = 0; term < kTileDepth; ++term) {
      const Floats<kPatch> a = load<kPatch>(&left[term][y]);
      const Floats<kPatch> b = load<kPatch>(&right[term][x]);
#pragma unroll
      for (int index = 0; index < kPatch * kPatch; ++index) {
        sums[index] = fmaf(a[index / kPatch], b[index % kPatch], sums[index]);
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int index = 0; index < kPatch * kPatch; ++index) {
    const int row = first_row + y + index / kPatch;
    const int column = first_column + x + index % kPatch;
    if (row < rows.count && column < columns.count) {
      output.write<1>(start[0] + row * row_stride + column * column_stride, {{sums[index]}});
    }
  }
}

Lines lines_of(const Operand& matrix, int line_axis, int term_axis) {
  const Layout& layout = matrix.layout;
  return {Elements(matrix), static_cast<int>(layout.shape[line_axis]),
          static_cast<int>(layout.strides[line_axis]), static_cast<int>(layout.strides[term_axis])};
}

}  // namespace

void launch(const MatMul& /*product*/, const Operands& operands, cudaStream_t stream) {
  const Operand& left = operands.inputs[0];
  const Operand& right = operands.inputs[1];
  const Layout& result = operands.output.layout;
  const int down = result.shape.rank() - 2;
  const int across = down + 1;
  const Walk<3> matrices({corners_of(result), corners_of(left.layout), corners_of(right.layout)});
  const Lines rows = lines_of(left, down, across);
  const Lines columns = lines_of(right, across, down);
  const dim3 grid(matrices.places * divide_up(rows.count, kTile) * divide_up(columns.count, kTile),
                  operands.batch);
  multiply_matrices<<<grid, kBlockThreads, 0, stream>>>(
      matrices, Elements(operands.output), result.strides[down], result.strides[across], rows,
      columns, left.layout.shape[across]);
  check_launch("multiply matrices");
}

}  // namespace zerohop::native
