#include <algorithm>
#include <array>

#include <cuda_pipeline_primitives.h>

#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/gpu_attribute.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/tensor_cores.cuh"
#include "engine/cuda/vectors.cuh"

// The early 3x3 layers of a detector have large images and few channels. cuDNN fetches each pixel
// once for each tap, into tiles that such layers half fill. Here all the weights stay in shared
// memory, and a pixel is fetched once for each tile of the output.
//
// Each multiprocessor runs one block of a few teams. A team multiplies a tile, and then stores the
// sums while its next tile arrives.

namespace zerohop::native {
namespace {

constexpr int kSize = 3;
constexpr int kTeamWarps = 4;
constexpr int kTeamThreads = kTeamWarps * kWarpThreads;
constexpr int kMostTeams = 3;
constexpr int kMostRounds = 3;
/// With more, cuDNN is faster.
constexpr int kMostChannels = 64;
/// Of the output, for each warp.
constexpr int kRows = 4;
constexpr int kColumns = kProductRows;

constexpr int input_extent(int output_extent, int stride) {
  return (output_extent - 1) * stride + kSize;
}

/// A pixel of the output.
struct Corner {
  int item;
  int y;
  int x;
};

/// How a layer is cut up.
struct Tiling {
  constexpr explicit Tiling(const Convolution& layer)
      : stride(layer.window.y.stride),
        chunks(layer.input.channels / kProductDepth),
        all_rounds(layer.output.channels / kFiltersPerRound),
        shares(divide_up(all_rounds, kMostRounds)),
        rows(kTeamWarps / shares * kRows),
        across(divide_up(layer.output.width, kColumns)),
        down(divide_up(layer.output.height, rows)),
        pitch((chunks | 1) * kProductDepth) {}

  constexpr Corner corner_of(unsigned tile) const {
    const unsigned band = tile / across;
    return {static_cast<int>(band / down), static_cast<int>(band % down) * rows,
            static_cast<int>(tile % across) * kColumns};
  }
  constexpr int weight_bytes() const {
    return kSize * kSize * chunks * all_rounds * kWarpThreads * sizeof(uint4);
  }
  constexpr int tile_bytes() const {
    return input_extent(rows, stride) * input_extent(kColumns, stride) * pitch * sizeof(__half);
  }

  int stride;
  int chunks;
  int all_rounds;
  /// How many of a team's warps divide the filters of the same pixels among them.
  int shares;
  /// Of a tile of the output.
  int rows;
  int across;
  int down;
  /// Of pixels in shared memory. An odd number of chunks keeps neighbours in different banks.
  int pitch;
};

/// Where a column of the input lies in a tile's row. With a stride of 2 the even ones come first,
/// so that those which a tap reads are neighbours.
template <int Stride>
__device__ int slot_of(int column) {
  return column % Stride * (kColumns + 1) + column / Stride;
}

__device__ void stage_weights(const Convolution& layer, const Tiling& tiling, uint4* staged) {
  const int steps = kSize * kSize * tiling.chunks;
  const int lane = threadIdx.x % kWarpThreads;
#pragma unroll 4
  for (int index = threadIdx.x / kWarpThreads; index < steps * tiling.all_rounds;
       index += blockDim.x / kWarpThreads) {
    staged[index * kWarpThreads + lane] =
        lane_weights(layer.weights, steps * kQuarters, index % tiling.all_rounds,
                     index / tiling.all_rounds * kQuarters + lane % kQuarters);
  }
  __syncthreads();
}

__device__ void wait_for_team() {
  asm volatile("bar.sync %0, %1;" ::"r"(1 + threadIdx.x / kTeamThreads), "n"(kTeamThreads)
               : "memory");
}

template <int Stride>
__device__ void load_tile(const Convolution& layer, const Tiling& tiling, const Corner& corner,
                          __half* tile) {
  if (corner.item >= layer.batch) {
    return;
  }
  constexpr int kWidth = input_extent(kColumns, Stride);
  const Images& input = layer.input;
  const unsigned groups = input.channels / kGroup;
  for (unsigned job = threadIdx.x % kTeamThreads; job < kWidth * groups; job += kTeamThreads) {
    const int column = job / groups;
    const int channel = job % groups * kGroup;
    const int x = layer.window.x.source(corner.x, column);
    const int first = layer.window.y.source(corner.y, 0);
    __half* to = tile + slot_of<Stride>(column) * tiling.pitch + channel;
    const __half* from = input.at(corner.item, first * input.width + x, channel);
    for (int y = first; y < first + input_extent(tiling.rows, Stride); ++y) {
      if (input.contains(y, x)) {
        __pipeline_memcpy_async(to, from, sizeof(uint4));
      } else {
        *reinterpret_cast<uint4*>(to) = {};
      }
      to += kWidth * tiling.pitch;
      from += input.width * input.pitch;
    }
  }
  __pipeline_commit();
}

/// `pixels` and `weights` are this lane's first. A row of the input, once in registers, serves
/// every row of the window.
template <int Stride, int Rounds>
__device__ void multiply_tile(const Tiling& tiling, const __half* pixels, const uint4* weights,
                              RoundSums (&sums)[kRows][Rounds]) {
  constexpr int kHeight = input_extent(kRows, Stride);
  const int row_pitch = input_extent(kColumns, Stride) * tiling.pitch;
  const int step_weights = tiling.all_rounds * kWarpThreads;
  for (int chunk = 0; chunk < tiling.chunks; ++chunk) {
#pragma unroll
    for (int across = 0; across < kSize; ++across) {
      const __half* column =
          pixels + slot_of<Stride>(across) * tiling.pitch + chunk * kProductDepth;
      LanePixels rows[kHeight];
#pragma unroll
      for (int row = 0; row < kHeight; ++row) {
        const __half* upper = column + row * row_pitch;
        rows[row] = {*reinterpret_cast<const uint2*>(upper),
                     *reinterpret_cast<const uint2*>(upper + kLowerRow * tiling.pitch)};
      }
#pragma unroll
      for (int down = 0; down < kSize; ++down) {
        const int step = (down * kSize + across) * tiling.chunks + chunk;
#pragma unroll
        for (int round = 0; round < Rounds; ++round) {
          const uint4 filters = weights[step * step_weights + round * kWarpThreads];
#pragma unroll
          for (int row = 0; row < kRows; ++row) {
            sums[row][round].add(rows[row * Stride + down], filters);
          }
        }
      }
    }
  }
}

/// A lane's pixels are two in each of its rows. `first` is the place of the first.
template <class Visit>
__device__ void for_each_pixel(const Images& images, const Corner& first, int channel,
                               const Visit& visit) {
  __half* start = images.at(first.item, first.y * images.width + first.x, channel);
#pragma unroll
  for (int index = 0; index < 2 * kRows; ++index) {
    const int row = index / 2;
    const int column = index % 2 * kLowerRow;
    visit(row, index % 2, start + (row * images.width + column) * images.pitch,
          first.y + row < images.height && first.x + column < images.width);
  }
}

template <int Rounds>
__device__ void store_sums(const Convolution& layer, const RoundSums (&sums)[kRows][Rounds],
                           const Corner& first, int channel) {
  // All are asked for before any is used, so that the wait for memory comes once.
  uint2 residual[kRows][2][Rounds] = {};
  if (layer.residual.data != nullptr) {
    for_each_pixel(layer.residual, first, channel, [&](int row, int half, __half* at, bool exists) {
#pragma unroll
      for (int round = 0; round < Rounds; ++round) {
        if (exists) {
          residual[row][half][round] = *reinterpret_cast<uint2*>(at + round * kFiltersPerRound);
        }
      }
    });
  }
  for_each_pixel(layer.output, first, channel, [&](int row, int half, __half* at, bool exists) {
#pragma unroll
    for (int round = 0; round < Rounds; ++round) {
      const Floats<4> added = load<4>(reinterpret_cast<__half*>(&residual[row][half][round]));
      Floats<4> values = sums[row][round].of_pixel(half);
#pragma unroll
      for (int index = 0; index < 4; ++index) {
        values[index] = silu(values[index]) + added[index];
      }
      if (exists) {
        store(values, at + round * kFiltersPerRound);
      }
    }
  });
}

/// Starts the residual on its way to the cache while the tile is multiplied.
__device__ void prefetch(const Images& residual, const Corner& first, int channel) {
  for_each_pixel(residual, first, channel, [](int /*row*/, int /*half*/, __half* at, bool exists) {
    if (exists) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(at));
    }
  });
}

template <int Stride, int Rounds>
__global__ void __launch_bounds__(kMostTeams* kTeamThreads, 1)
    convolve_narrow(Convolution layer, Tiling tiling) {
  extern __shared__ uint4 staged[];
  const int team = threadIdx.x / kTeamThreads;
  const int warp = threadIdx.x % kTeamThreads / kWarpThreads;
  const int lane = threadIdx.x % kWarpThreads;
  const int first_row = warp / tiling.shares * kRows;
  const int first_round = warp % tiling.shares * Rounds;
  const int channel = first_round * kFiltersPerRound + lane % kQuarters * 4;
  auto* tile = reinterpret_cast<__half*>(
      staged + (tiling.weight_bytes() + team * tiling.tile_bytes()) / sizeof(uint4));
  const int first_pixel = first_row * Stride * input_extent(kColumns, Stride) + lane / kQuarters;

  unsigned job = team * gridDim.x + blockIdx.x;
  Corner next = tiling.corner_of(job);
  load_tile<Stride>(layer, tiling, next, tile);
  stage_weights(layer, tiling, staged);

  while (next.item < layer.batch) {
    const Corner first{next.item, next.y + first_row, next.x + lane / kQuarters};
    if (layer.residual.data != nullptr) {
      const int round = first_round + min(lane % kQuarters, Rounds - 1);
      prefetch(layer.residual, first, round * kFiltersPerRound);
    }
    RoundSums sums[kRows][Rounds];
#pragma unroll
    for (int index = 0; index < kRows * Rounds; ++index) {
      sums[index / Rounds][index % Rounds] =
          RoundSums::from(load<4>(layer.bias + channel + index % Rounds * kFiltersPerRound));
    }
    __pipeline_wait_prior(0);
    wait_for_team();
    multiply_tile<Stride>(tiling, tile + first_pixel * tiling.pitch + lane % kQuarters * 4,
                          staged + first_round * kWarpThreads + lane, sums);
    wait_for_team();

    job += blockDim.x / kTeamThreads * gridDim.x;
    next = tiling.corner_of(job);
    load_tile<Stride>(layer, tiling, next, tile);
    store_sums(layer, sums, first, channel);
  }
}

int teams_that_fit(const Tiling& tiling) {
  const int room = gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - tiling.weight_bytes();
  return std::min(room / tiling.tile_bytes(), kMostTeams);
}

template <int Stride>
auto kernel_for(int rounds) {
  return std::array{convolve_narrow<Stride, 1>, convolve_narrow<Stride, 2>,
                    convolve_narrow<Stride, kMostRounds>}[rounds - 1];
}

}  // namespace

bool suits_narrow(const Convolution& layer) {
  const auto& [y, x] = layer.window;
  if (!layer.is_all_halves() || layer.rectifies_sum || y.size != kSize || x.size != kSize ||
      y.stride != x.stride || y.stride > 2 || y.dilation * x.dilation != 1 || layer.groups != 1 ||
      layer.activation != Function::Silu || layer.input.channels % kProductDepth != 0 ||
      layer.input.pitch % kGroup != 0 || layer.input.channels > kMostChannels ||
      layer.output.channels % kFiltersPerRound != 0 ||
      layer.output.channels > 2 * kMostRounds * kFiltersPerRound) {
    return false;
  }
  const Tiling tiling(layer);
  return tiling.all_rounds % tiling.shares == 0 && teams_that_fit(tiling) > 0;
}

void launch_narrow(const Convolution& layer, cudaStream_t stream) {
  const Tiling tiling(layer);
  const int rounds = tiling.all_rounds / tiling.shares;
  const auto kernel = tiling.stride == 1 ? kernel_for<1>(rounds) : kernel_for<2>(rounds);
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
        "reserve shared memory");
  const int teams = teams_that_fit(tiling);
  const int blocks = std::min(gpu_attribute(cudaDevAttrMultiProcessorCount),
                              tiling.across * tiling.down * layer.batch);
  kernel<<<blocks, teams * kTeamThreads, tiling.weight_bytes() + teams * tiling.tile_bytes(),
           stream>>>(layer, tiling);
  check_launch("run a narrow convolution");
}

}  // namespace zerohop::native
