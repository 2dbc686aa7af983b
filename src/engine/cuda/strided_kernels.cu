#include <algorithm>
#include <cmath>

#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/walk.cuh"

namespace zerohop::native {
namespace {

constexpr int kWide = 4;

/// Whether lines along `axis` can be read or written in aligned runs of kWide elements.
bool has_wide_lines(const Layout& layout, int axis) {
  for (int other = 0; other < layout.shape.rank(); ++other) {
    if (other != axis && layout.shape[other] > 1 && layout.strides[other] % kWide != 0) {
      return false;
    }
  }
  return layout.strides[axis] == 1 && layout.shape[axis] % kWide == 0 && layout.offset % kWide == 0;
}

template <int Width>
__global__ void map_elements(Function function, Walk<3> walk, Elements output, Elements first,
                             Elements second) {
  if (job_index() >= walk.places) {
    return;
  }
  const std::array<int, 3> at = walk.offsets(job_index());
  Floats<Width> values = first.read<Width>(at[1]);
  const Floats<Width> others = function >= Function::Add ? second.read<Width>(at[2]) : values;
#pragma unroll
  for (int lane = 0; lane < Width; ++lane) {
    values[lane] = evaluate(function, values[lane], others[lane]);
  }
  output.write(at[0], values);
}

template <class Combine>
__device__ float across_warp(float value, const Combine& combine) {
  for (int distance = kWarpThreads / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, distance));
  }
  return value;
}

/// A warp takes each line.
__global__ void soften_lines(Walk<2> lines, int length, Elements output, int output_stride,
                             Elements input, int input_stride) {
  const unsigned line = blockIdx.x * (kBlockThreads / kWarpThreads) + threadIdx.x / kWarpThreads;
  if (line >= lines.places) {
    return;
  }
  const std::array<int, 2> at = lines.offsets(line);
  const int lane = threadIdx.x % kWarpThreads;
  const auto value = [&](int index) { return input.read<1>(at[1] + index * input_stride)[0]; };

  float largest = -INFINITY;
  for (int index = lane; index < length; index += kWarpThreads) {
    largest = fmaxf(largest, value(index));
  }
  largest = across_warp(largest, [](float a, float b) { return fmaxf(a, b); });
  float total = 0;
  for (int index = lane; index < length; index += kWarpThreads) {
    total += __expf(value(index) - largest);
  }
  const float scale = 1 / across_warp(total, [](float a, float b) { return a + b; });
  for (int index = lane; index < length; index += kWarpThreads) {
    output.write<1>(at[0] + index * output_stride, {{__expf(value(index) - largest) * scale}});
  }
}

/// A thread takes each line: they are short.
template <int Width>
__global__ void weigh_lines(Walk<2> lines, int length, Elements output, Elements input, int stride,
                            const float* worths) {
  if (job_index() >= lines.places) {
    return;
  }
  const std::array<int, 2> at = lines.offsets(job_index());
  float largest = -INFINITY;
#pragma unroll 4
  for (int index = 0; index < length; index += Width) {
    for (const float value : input.read<Width>(at[1] + index * stride).lanes) {
      largest = fmaxf(largest, value);
    }
  }
  float total = 0;
  float sum = 0;
#pragma unroll 4
  for (int index = 0; index < length; index += Width) {
    const Floats<Width> values = input.read<Width>(at[1] + index * stride);
    const Floats<Width> worth = load<Width>(worths + index);
#pragma unroll
    for (int lane = 0; lane < Width; ++lane) {
      const float share = __expf(values[lane] - largest);
      total += share;
      sum = fmaf(share, worth[lane], sum);
    }
  }
  output.write<1>(at[0], {{sum / total}});
}

}  // namespace

void launch(const Elementwise& elementwise, const Operands& operands, cudaStream_t stream) {
  const Operand& first = operands.inputs.front();
  const Operand& second = operands.inputs.back();
  std::vector<Layout> layouts = collapsed({operands.output.layout, first.layout, second.layout});
  const int inner = layouts.front().shape.rank() - 1;
  const bool is_wide = std::ranges::all_of(
      layouts, [inner](const Layout& layout) { return has_wide_lines(layout, inner); });
  if (is_wide) {
    for (Layout& layout : layouts) {
      layout = sliced(layout, inner, 0, layout.shape[inner] / kWide, kWide);
    }
  }
  const Walk<3> walk(layouts);
  const auto kernel = is_wide ? map_elements<kWide> : map_elements<1>;
  kernel<<<grid_for(walk.places, operands.batch), kBlockThreads, 0, stream>>>(
      elementwise.function, walk, Elements(operands.output), Elements(first), Elements(second));
  check_launch("work on each element");
}

void launch(const Softmax& softmax, const Operands& operands, cudaStream_t stream) {
  const Operand& input = operands.inputs[0];
  const Operand& output = operands.output;
  const int axis = softmax.axis;
  const Walk<2> lines({line_starts(output.layout, axis), line_starts(input.layout, axis)});
  const dim3 grid = grid_for(std::int64_t{lines.places} * kWarpThreads, operands.batch);
  soften_lines<<<grid, kBlockThreads, 0, stream>>>(lines, input.layout.shape[axis],
                                                   Elements(output), output.layout.strides[axis],
                                                   Elements(input), input.layout.strides[axis]);
  check_launch("take a softmax");
}

void launch(const Expectation& expectation, const Operands& operands, cudaStream_t stream) {
  const Operand& input = operands.inputs[0];
  const int axis = expectation.axis;
  const Walk<2> lines({operands.output.layout, line_starts(input.layout, axis)});
  const auto kernel = has_wide_lines(input.layout, axis) ? weigh_lines<kWide> : weigh_lines<1>;
  kernel<<<grid_for(lines.places, operands.batch), kBlockThreads, 0, stream>>>(
      lines, input.layout.shape[axis], Elements(operands.output), Elements(input),
      input.layout.strides[axis], static_cast<const float*>(operands.inputs[1].data));
  check_launch("take an expectation");
}

}  // namespace zerohop::native
