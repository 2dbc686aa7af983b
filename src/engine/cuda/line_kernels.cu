#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/walk.cuh"

// Kernels that work on each line along one axis. Their sums are made in a fixed order.

namespace zerohop::native {
namespace {

constexpr int kWide = 4;

/// The lines of a step's first input and its output, each taken by a few lanes of a warp.
struct Lines {
  Lines(const Operands& operands, int axis, int width)
      : starts({line_starts(operands.output.layout, axis),
                line_starts(operands.inputs[0].layout, axis)}),
        output(operands.output),
        input(operands.inputs[0]),
        output_stride(operands.output.layout.strides[axis]),
        input_stride(operands.inputs[0].layout.strides[axis]),
        length(operands.inputs[0].layout.shape[axis]) {
    constexpr int kRunsPerLane = 4;
    // Where neighbours in memory belong to different lines, so do neighbouring lanes.
    if (input_stride == 1 || starts.places < kBlockThreads) {
      const auto wanted = static_cast<unsigned>(divide_up(length, width * kRunsPerLane));
      lanes = std::min<int>(std::bit_ceil(wanted), kWarpThreads);
    }
  }

  dim3 grid(int batch) const { return grid_for(std::int64_t{starts.places} * lanes, batch); }

  Walk<2> starts;
  Elements output;
  Elements input;
  int output_stride;
  int input_stride;
  int length;
  int lanes = 1;
};

/// One lane's part of its line. A lane without a line takes no element, but still joins shuffles.
template <int Width>
class Part {
 public:
  __device__ explicit Part(const Lines& lines)
      : lines_(lines),
        at_(lines.starts.offsets(job_index() / lines.lanes)),
        first_(job_index() / lines.lanes < lines.starts.places ? job_index() % lines.lanes * Width
                                                               : lines.length) {}

  __device__ bool leads() const { return first_ == 0; }

  /// Calls `visit(place, values)` for each of its runs.
  template <class Visit>
  __device__ void for_each_run(const Visit& visit) const {
    for (int place = first_; place < lines_.length; place += lines_.lanes * Width) {
      visit(place, lines_.input.read<Width>(at_[1] + place * lines_.input_stride));
    }
  }

  /// Of `term(element)` over the whole line, whose last run may be cut short.
  template <Reduction kKind, class Term>
  __device__ Tally<float> tally(const Term& term) const {
    auto tally = Tally<float>::of_nothing(kKind);
    for_each_run([&](int place, const Floats<Width>& values) {
#pragma unroll
      for (int lane = 0; lane < Width; ++lane) {
        if (place + lane < lines_.length) {
          tally.add(kKind, term(values[lane]), place + lane);
        }
      }
    });
    for (int distance = lines_.lanes / 2; distance > 0; distance /= 2) {
      const int place =
          kKind == Reduction::ArgMax ? __shfl_xor_sync(~0U, tally.place, distance) : 0;
      tally.merge(kKind, {__shfl_xor_sync(~0U, tally.value, distance), place});
    }
    return tally;
  }

  template <int Count>
  __device__ void write(int place, const Floats<Count>& values) const {
    lines_.output.write(at_[0] + place * lines_.output_stride, values);
  }

 private:
  const Lines& lines_;
  std::array<int, 2> at_;
  int first_;
};

struct Itself {
  __device__ float operator()(float element) const { return element; }
};

__global__ void soften_lines(const __grid_constant__ Lines lines) {
  const Part<1> part(lines);
  const float largest = part.tally<Reduction::Max>(Itself()).value;
  const auto share = [largest](float element) { return __expf(element - largest); };
  const float scale = 1 / part.tally<Reduction::Sum>(share).value;
  part.for_each_run([&](int place, const Floats<1>& values) {
    part.write(place, Floats<1>{{share(values[0]) * scale}});
  });
}

/// The second and third passes find the line in the cache.
template <int Width>
__global__ void normalize_lines(Normalize normalize, const __grid_constant__ Lines lines,
                                const float* gains, const float* shifts) {
  const Part<Width> part(lines);
  float mean = 0;
  if (normalize.kind == Normalize::Kind::Layer) {
    mean = part.template tally<Reduction::Mean>(Itself()).result(Reduction::Mean, lines.length);
  }
  const auto centred = [mean](float element) { return element - mean; };
  const float scale =
      1 / normalize.divisor(part.template tally<Reduction::Norm>(centred).value, lines.length);
  part.for_each_run([&](int place, Floats<Width> values) {
    const Floats<Width> gain = load<Width>(gains + place);
    const Floats<Width> shift = load<Width>(shifts + place);
#pragma unroll
    for (int lane = 0; lane < Width; ++lane) {
      values[lane] = fmaf(centred(values[lane]) * scale, gain[lane], shift[lane]);
    }
    part.write(place, values);
  });
}

template <Reduction kKind, int Width>
__global__ void reduce_lines(const __grid_constant__ Lines lines) {
  const Part<Width> part(lines);
  const float result = part.template tally<kKind>(Itself()).result(kKind, lines.length);
  if (part.leads()) {
    part.write(0, Floats<1>{{result}});
  }
}

/// For lines that lie side by side, such as an image's channels. A thread takes a group of them,
/// and the rows of a block share out their length.
template <Reduction kKind>
__global__ void reduce_columns(Walk<2> groups, Elements output, Elements input, int stride,
                               int length) {
  __shared__ Tally<float> shared[kGroup][kBlockThreads];
  const unsigned group = blockIdx.x * blockDim.x + threadIdx.x;
  const std::array<int, 2> at = groups.offsets(min(group, groups.places - 1));
  Tally<float> tallies[kGroup];
  const auto for_each_lane = [&](const auto& visit) {
#pragma unroll
    for (int lane = 0; lane < kGroup; ++lane) {
      visit(lane, tallies[lane]);
    }
  };
  for_each_lane([](int /*lane*/, auto& tally) { tally = Tally<float>::of_nothing(kKind); });
#pragma unroll 4
  for (int place = threadIdx.y; place < length; place += blockDim.y) {
    const Floats<kGroup> values = input.read<kGroup>(at[1] + place * stride);
    for_each_lane([&](int lane, auto& tally) { tally.add(kKind, values[lane], place); });
  }

  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (int rows = blockDim.y / 2; rows > 0; rows /= 2) {
    if (threadIdx.y >= rows && threadIdx.y < 2 * rows) {
      for_each_lane([&](int lane, auto& tally) { shared[lane][thread] = tally; });
    }
    __syncthreads();
    if (threadIdx.y < rows) {
      for_each_lane([&](int lane, auto& tally) {
        tally.merge(kKind, shared[lane][thread + rows * blockDim.x]);
      });
    }
  }
  if (threadIdx.y == 0 && group < groups.places) {
    Floats<kGroup> results;
    for_each_lane([&](int lane, auto& tally) { results[lane] = tally.result(kKind, length); });
    output.write(at[0], results);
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

template <Reduction kKind>
void launch_reduction(int axis, const Operands& operands, cudaStream_t stream) {
  const Layout& input = operands.inputs[0].layout;
  const Layout& output = operands.output.layout;
  for (int across = 0; across < input.shape.rank(); ++across) {
    if (has_runs(input, across, kGroup) && has_runs(output, across, kGroup)) {
      const Walk<2> groups(run_starts({output, line_starts(input, axis)}, across, kGroup));
      const auto length = static_cast<unsigned>(input.shape[axis]);
      // A row of two threads still reads a whole sector.
      const unsigned rows = std::clamp<unsigned>(std::bit_floor(length / 8), 1, kBlockThreads / 2);
      const dim3 block(kBlockThreads / rows, rows);
      reduce_columns<kKind>
          <<<dim3(divide_up(groups.places, block.x), operands.batch), block, 0, stream>>>(
              groups, Elements(operands.output), Elements(operands.inputs[0]), input.strides[axis],
              length);
      return;
    }
  }
  const bool is_wide = has_aligned_lines(input, axis, kWide);
  const Lines lines(operands, axis, is_wide ? kWide : 1);
  const auto kernel = is_wide ? reduce_lines<kKind, kWide> : reduce_lines<kKind, 1>;
  kernel<<<lines.grid(operands.batch), kBlockThreads, 0, stream>>>(lines);
}

template <std::size_t... kKind>
constexpr auto reduction_launchers(std::index_sequence<kKind...> /*all*/) {
  return std::array{launch_reduction<static_cast<Reduction>(kKind)>...};
}

}  // namespace

void launch(const Softmax& softmax, const Operands& operands, cudaStream_t stream) {
  const Lines lines(operands, softmax.axis, 1);
  soften_lines<<<lines.grid(operands.batch), kBlockThreads, 0, stream>>>(lines);
  check_launch("take a softmax");
}

void launch(const Expectation& expectation, const Operands& operands, cudaStream_t stream) {
  const Operand& input = operands.inputs[0];
  const int axis = expectation.axis;
  const Walk<2> lines({operands.output.layout, line_starts(input.layout, axis)});
  const auto kernel = has_runs(input.layout, axis, kWide) ? weigh_lines<kWide> : weigh_lines<1>;
  kernel<<<grid_for(lines.places, operands.batch), kBlockThreads, 0, stream>>>(
      lines, input.layout.shape[axis], Elements(operands.output), Elements(input),
      input.layout.strides[axis], static_cast<const float*>(operands.inputs[1].data));
  check_launch("take an expectation");
}

void launch(const Reduce& reduce, const Operands& operands, cudaStream_t stream) {
  const auto launchers = reduction_launchers(std::make_index_sequence<kReductions>());
  launchers.at(static_cast<std::size_t>(reduce.kind))(reduce.axis, operands, stream);
  check_launch("reduce lines");
}

void launch(const Normalize& normalize, const Operands& operands, cudaStream_t stream) {
  const int axis = normalize.axis;
  const bool is_wide = has_runs(operands.inputs[Normalize::Values].layout, axis, kGroup) &&
                       has_runs(operands.output.layout, axis, kGroup);
  const Lines lines(operands, axis, is_wide ? kGroup : 1);
  const auto kernel = is_wide ? normalize_lines<kGroup> : normalize_lines<1>;
  kernel<<<lines.grid(operands.batch), kBlockThreads, 0, stream>>>(
      normalize, lines, static_cast<const float*>(operands.inputs[Normalize::Gains].data),
      static_cast<const float*>(operands.inputs[Normalize::Shifts].data));
  check_launch("normalise lines");
}

}  // namespace zerohop::native
