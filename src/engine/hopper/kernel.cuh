#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "core/cuda/cuda_support.hpp"
#include "engine/hopper/team.cuh"

namespace zerohop::native::hopper {

inline constexpr int kTeamThreads = kTeamWarps * kWarpThreads;
/// The loaders are two threads, but registers pass only between whole warpgroups.
inline constexpr int kWorkerThreads = (kTeams + 1) * kTeamThreads;

/// A worker may start while the step before it is still running. It must not touch an image until
/// that has ended, but it can set up and load its weights.
__device__ inline void await_earlier_steps() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
}

template <class Sum, int Filters, int Blocks>
__global__ void __launch_bounds__(kWorkerThreads, 1)
    convolve(const __grid_constant__ Arguments arguments) {
  const Schedule& schedule = arguments.schedule;
  const SharedMemory memory(schedule);
  memory.set_up(schedule);

  // The shuffle tells the compiler that a warp's threads agree.
  const int team = __shfl_sync(~0U, threadIdx.x / kTeamThreads, 0);
  if (team == kTeams) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    Loader loader(memory, arguments.input, arguments.weights);
    if (threadIdx.x % kTeamThreads == 0) {
      await_earlier_steps();
      load_patches(schedule, blockIdx.x, loader);
    } else if (threadIdx.x % kTeamThreads == kWarpThreads) {
      load_weights(schedule, blockIdx.x, loader);
    }
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    await_earlier_steps();
    Team<Sum, Filters, Blocks> thread(memory, arguments);
    work_on_tiles(schedule, blockIdx.x, team, thread);
  }
}

template <class Sum, std::size_t... kIndex>
auto kernel_for(const TileSize& size, std::index_sequence<kIndex...> /*all*/) {
  constexpr std::array kKernels{
      convolve<Sum, kTileSizes[kIndex].filters, kTileSizes[kIndex].blocks>...};
  return kKernels.at(std::ranges::find(kTileSizes, size) - kTileSizes.begin());
}

template <class Sum>
void launch_convolution(const Arguments& arguments, cudaStream_t stream) {
  const Schedule& schedule = arguments.schedule;
  const auto kernel =
      kernel_for<Sum>(schedule.variant.size, std::make_index_sequence<kTileSizes.size()>());
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes),
        "reserve shared memory");

  cudaLaunchAttribute early_start{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  early_start.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t launch{
      .gridDim = dim3(schedule.workers),
      .blockDim = dim3(kWorkerThreads),
      .dynamicSmemBytes = static_cast<std::size_t>(schedule.shared_bytes()),
      .stream = stream,
      .attrs = &early_start,
      .numAttrs = 1};
  check(cudaLaunchKernelEx(&launch, kernel, arguments), "run a convolution");
}

}  // namespace zerohop::native::hopper
