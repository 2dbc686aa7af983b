#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/vectors.cuh"
#include "engine/hopper/launch.hpp"
#include "engine/hopper/packing.hpp"

namespace zerohop::native::hopper {
namespace {

__global__ void pack(Convolution layer, const __grid_constant__ Schedule schedule, uint4* packed) {
  const int index = job_index();
  const bool is_integer = layer.multiplies_integers();
  if (index < packed_atoms(schedule)) {
    const int source = source_atom(schedule, index);
    packed[index] =
        source == kNoAtom ? uint4{} : static_cast<const uint4*>(layer.any_weights())[source];
  }
  if (index < packed_filters(schedule)) {
    float bias = 0;
    float factor = 1;
    if (index < layer.output.channels) {
      bias = is_integer ? layer.integers.biases[index] : static_cast<float>(layer.bias[index]);
      factor = is_integer ? layer.integers.factors[index] : 1;
    }
    auto* const biases = reinterpret_cast<float*>(packed + packed_atoms(schedule));
    biases[index] = bias;
    biases[packed_filters(schedule) + index] = factor;
  }
}

}  // namespace

void launch_packing(const Convolution& layer, const Schedule& schedule, void* packed,
                    cudaStream_t stream) {
  pack<<<grid_for(packed_atoms(schedule), 1), kBlockThreads, 0, stream>>>(
      layer, schedule, static_cast<uint4*>(packed));
  check_launch("pack a layer's weights");
}

}  // namespace zerohop::native::hopper
