#include <algorithm>
#include <array>
#include <utility>

#include "core/cuda/cuda_support.hpp"
#include "core/data_types.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/walk.cuh"

namespace zerohop::native {
namespace {

constexpr int kMostOperands = 3;
/// The output's layout, and then each operand's.
using Places = Walk<1 + kMostOperands>;

struct Source {
  template <int Width>
  __device__ Floats<Width> read(int offset) const {
    if (Width == 1 || !is_repeated) {
      return elements.read<Width>(offset);
    }
    const float element = elements.read<1>(offset)[0];
    Floats<Width> values;
#pragma unroll
    for (float& value : values.lanes) {
      value = element;
    }
    return values;
  }

  Elements elements;
  /// It is broadcast along each run.
  bool is_repeated;
};

template <Function kFunction, int Width>
__global__ void map_elements(Places walk, Elements output, Source first, Source second,
                             Source third) {
  if (job_index() >= walk.places) {
    return;
  }
  const std::array at = walk.offsets(job_index());
  Floats<Width> a = first.read<Width>(at[1]);
  const Floats<Width> b = operand_count(kFunction) > 1 ? second.read<Width>(at[2]) : a;
  const Floats<Width> c = operand_count(kFunction) > 2 ? third.read<Width>(at[3]) : a;
#pragma unroll
  for (int lane = 0; lane < Width; ++lane) {
    a[lane] = evaluate(kFunction, a[lane], b[lane], c[lane]);
  }
  output.write(at[0], a);
}

__global__ void copy_to_integers(Walk<2> walk, Elements output, Elements input) {
  if (job_index() < walk.places) {
    const std::array<int, 2> at = walk.offsets(job_index());
    write_integer(output.format.type, output.data, blockIdx.y * output.item_stride + at[0],
                  input.read<1>(at[1])[0]);
  }
}

template <int Width, std::size_t... kFunction>
auto kernel_for(Function function, std::index_sequence<kFunction...> /*all*/) {
  const std::array kernels{map_elements<static_cast<Function>(kFunction), Width>...};
  return kernels.at(static_cast<std::size_t>(function));
}

/// False, unless each layout has runs of this width or is broadcast along them.
template <int Width>
bool launch_in_runs(Function function, const Operands& operands, cudaStream_t stream) {
  const auto operand = [&](std::size_t index) -> const Operand& {
    return operands.inputs[std::min(index, operands.inputs.size() - 1)];
  };
  const std::vector<Layout> layouts =
      collapsed({operands.output.layout, operand(0).layout, operand(1).layout, operand(2).layout});
  const int inner = layouts.front().shape.rank() - 1;
  const auto suits = [inner](const Layout& layout) {
    return Width == 1 || layout.strides[inner] == 0 || has_runs(layout, inner, Width);
  };
  if (!std::ranges::all_of(layouts, suits)) {
    return false;
  }
  const auto source = [&](std::size_t index) {
    return Source{Elements(operand(index)), layouts[1 + index].strides[inner] == 0};
  };
  const Places walk(run_starts(layouts, inner, Width));
  const auto kernel = kernel_for<Width>(function, std::make_index_sequence<kFunctions>());
  kernel<<<grid_for(walk.places, operands.batch), kBlockThreads, 0, stream>>>(
      walk, Elements(operands.output), source(0), source(1), source(2));
  return true;
}

}  // namespace

void launch(const Elementwise& elementwise, const Operands& operands, cudaStream_t stream) {
  const Operand& output = operands.output;
  if (!is_floating(output.format.type) && !output.format.is_quantised()) {
    const Walk<2> walk({output.layout, operands.inputs[0].layout});
    copy_to_integers<<<grid_for(walk.places, operands.batch), kBlockThreads, 0, stream>>>(
        walk, Elements(output), Elements(operands.inputs[0]));
  } else {
    for (const auto attempt : {launch_in_runs<8>, launch_in_runs<4>, launch_in_runs<1>}) {
      if (attempt(elementwise.function, operands, stream)) {
        break;
      }
    }
  }
  check_launch("work on each element");
}

}  // namespace zerohop::native
