#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/tensor_cores.cuh"
#include "engine/cuda/vectors.cuh"

// A first layer has too few channels for cuDNN's kernels to reach the speed of memory. Here a
// pixel's four channels are one lane's quarter of a product, so four taps make a step, and lanes
// load the image straight into the registers that the tensor cores read.

namespace zerohop::native {
namespace {

constexpr int kMostSteps = 13;
constexpr int kMostFilters = 96;
/// A block's warps lie side by side and walk down a strip.
constexpr int kWarps = 4;
constexpr int kStripRows = 16;

/// Each lane's weights for each round and step, with zeros past the last tap and filter.
template <int Steps>
__device__ void stage_weights(const Convolution& layer, int rounds, uint4* staged) {
  const int taps = layer.window.taps();
  const int lane = threadIdx.x % kWarpThreads;
  for (int index = threadIdx.x / kWarpThreads; index < rounds * Steps; index += kWarps) {
    const int round = index / Steps;
    const int tap = index % Steps * kQuarters + lane % kQuarters;
    const bool exists = tap < taps && lane_filter(round) < layer.output.channels;
    staged[index * kWarpThreads + lane] =
        exists ? lane_weights(layer.weights, taps, round, tap) : uint4{};
  }
  __syncthreads();
}

/// What one of a lane's taps reads as the warp walks down.
struct Tap {
  __device__ LanePixels read(const Convolution& layer, int y) const {
    const Images& input = layer.input;
    const int skipped = y * layer.window.y.stride;
    const bool has_row = static_cast<unsigned>(row + skipped) < static_cast<unsigned>(input.height);
    const __half* upper = start + skipped * input.width * input.pitch;
    const __half* lower = upper + kLowerRow * layer.window.x.stride * input.pitch;
    return {has_row && has_upper ? __ldg(reinterpret_cast<const uint2*>(upper)) : uint2{},
            has_row && has_lower ? __ldg(reinterpret_cast<const uint2*>(lower)) : uint2{}};
  }

  /// Both are for the first row of the output.
  const __half* start;
  int row;
  bool has_upper;
  bool has_lower;
};

__device__ Tap make_tap(const Convolution& layer, int index, int x) {
  const auto& [down, across] = layer.window;
  // Taps past the last have zero weights, and read the last again.
  const int tap = min(index, layer.window.taps() - 1);
  const int row = down.source(0, tap / across.size);
  const int column = across.source(x, tap % across.size);
  return {layer.input.at(blockIdx.z, row * layer.input.width + column), row,
          layer.input.contains(0, column),
          layer.input.contains(0, column + kLowerRow * across.stride)};
}

template <Function kActivation, class Output>
__device__ void store_activated(Floats<4> values, Output* to, const Coding& coding,
                                bool is_inside) {
#pragma unroll
  for (int index = 0; index < 4; ++index) {
    values[index] = activate(kActivation, values[index]);
  }
  if (is_inside) {
    store(values, to, coding);
  }
}

template <int Steps, Function kActivation, class Output>
__global__ void __launch_bounds__(kWarps* kWarpThreads) convolve_stem(Convolution layer) {
  extern __shared__ uint4 staged[];
  const Images& output = layer.output;
  const int rounds = divide_up(output.channels, kFiltersPerRound);
  stage_weights<Steps>(layer, rounds, staged);

  const int lane = threadIdx.x % kWarpThreads;
  const int x =
      (blockIdx.x * kWarps + threadIdx.x / kWarpThreads) * kProductRows + lane / kQuarters;
  const int top = blockIdx.y * kStripRows;
  Tap taps[Steps];
  LanePixels next[Steps];
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    taps[step] = make_tap(layer, step * kQuarters + lane % kQuarters, x);
    next[step] = taps[step].read(layer, top);
  }

  for (int y = top; y < min(top + kStripRows, output.height); ++y) {
    LanePixels pixels[Steps];
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
      pixels[step] = next[step];
      next[step] = taps[step].read(layer, y + 1);
    }
    Output* upper = output.at<Output>(blockIdx.z, y * output.width + x, lane % kQuarters * 4);
    Output* lower = upper + kLowerRow * output.pitch;
#pragma unroll
    for (int round = 0; round < kMostFilters / kFiltersPerRound; ++round) {
      if (round == rounds) {
        break;
      }
      const int skipped = round * kFiltersPerRound;
      const int channel = skipped + lane % kQuarters * 4;
      RoundSums sums = RoundSums::from(load<4>(layer.bias + min(channel, output.channels - 4)));
#pragma unroll
      for (int step = 0; step < Steps; ++step) {
        sums.add(pixels[step], staged[(round * Steps + step) * kWarpThreads + lane]);
      }
      const bool exists = channel < output.channels;
      store_activated<kActivation>(sums.of_pixel(0), upper + skipped, output.format.coding,
                                   exists && x < output.width);
      store_activated<kActivation>(sums.of_pixel(1), lower + skipped, output.format.coding,
                                   exists && x + kLowerRow < output.width);
    }
  }
}

/// Null for an activation that first layers do not have.
template <int Steps, class Output>
auto kernel_for(Function activation) -> void (*)(Convolution) {
  switch (activation) {
    case Function::Silu:
      return convolve_stem<Steps, Function::Silu, Output>;
    case Function::Relu:
      return convolve_stem<Steps, Function::Relu, Output>;
    case Function::Relu6:
      return convolve_stem<Steps, Function::Relu6, Output>;
    case Function::HardSwish:
      return convolve_stem<Steps, Function::HardSwish, Output>;
    default:
      return nullptr;
  }
}

template <int Steps>
void launch_with_steps(const Convolution& layer, cudaStream_t stream) {
  const Images& output = layer.output;
  const dim3 grid(divide_up(output.width, kWarps * kProductRows),
                  divide_up(output.height, kStripRows), layer.batch);
  const std::size_t staged_bytes =
      divide_up(output.channels, kFiltersPerRound) * Steps * kWarpThreads * sizeof(uint4);
  const auto kernel = output.format.is_quantised()
                          ? kernel_for<Steps, std::int8_t>(layer.activation)
                          : kernel_for<Steps, __half>(layer.activation);
  kernel<<<grid, kWarps * kWarpThreads, staged_bytes, stream>>>(layer);
  check_launch("run the first convolution");
}

}  // namespace

bool suits_stem(const Convolution& layer) {
  return layer.input.channels == kNarrowChannels && layer.groups == 1 &&
         layer.window.taps() <= kMostSteps * kQuarters && layer.output.channels <= kMostFilters &&
         kernel_for<kMostSteps, __half>(layer.activation) != nullptr &&
         layer.residual.data == nullptr;
}

void launch_stem(const Convolution& layer, cudaStream_t stream) {
  // Enough for windows of 3x3, 6x6 and 7x7.
  const int steps = divide_up(layer.window.taps(), kQuarters);
  if (steps <= 3) {
    launch_with_steps<3>(layer, stream);
  } else if (steps <= 9) {
    launch_with_steps<9>(layer, stream);
  } else {
    launch_with_steps<kMostSteps>(layer, stream);
  }
}

}  // namespace zerohop::native
