#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/trial_kernels.hpp"
#include "engine/cuda/vectors.cuh"

namespace zerohop::native {
namespace {

__global__ void write_noise(Images images, unsigned seed) {
  if (const Place<1> place(images); place.is_inside) {
    unsigned bits = (job_index() + seed) * 0x9E3779B1U;
    bits = (bits ^ (bits >> 15U)) * 0x85EBCA6BU;
    // As large as usual activations are, so that results neither vanish nor are mostly clipped.
    constexpr float kSteps = 32;
    const float reach = images.format.is_quantised() ? kSteps * images.format.coding.scale() : 1;
    write(Floats<1>{{static_cast<int>(bits) * 0x1p-31F * reach}}, images, place.item, place.pixel,
          place.channel);
  }
}

/// Magnitudes are ordered as their bits are, and "not a number" then comes out largest.
__device__ void raise_to(float* largest, float value) {
  auto* bits = reinterpret_cast<unsigned*>(largest);
  const unsigned magnitude = __float_as_uint(value) & 0x7FFFFFFFU;
  if (magnitude > __ldcg(bits)) {
    atomicMax(bits, magnitude);
  }
}

__global__ void compare_items(Images actual, Images expected, Comparison* result) {
  const Place<1> place(actual);
  if (!place.is_inside) {
    return;
  }
  const float first = read<1>(actual, 0, place.pixel, place.channel)[0];
  const float own = read<1>(actual, place.item, place.pixel, place.channel)[0];
  if (__float_as_uint(own) != __float_as_uint(first)) {
    result->items_differ = 1;
  }
  if (const float wanted = read<1>(expected, 0, place.pixel, place.channel)[0];
      place.item == 0 && isfinite(wanted)) {
    raise_to(&result->largest_expected, wanted);
    raise_to(&result->largest_error, own - wanted);
    if (actual.format.is_quantised() && own != wanted) {
      atomicAdd(&result->other_integers, 1U);
    }
  }
}

__global__ void wait_for_cycles(long long cycles) {
  const long long end = clock64() + cycles;
  while (clock64() < end) {
  }
}

}  // namespace

void fill_with_noise(const Images& images, int batch, unsigned seed, cudaStream_t stream) {
  write_noise<<<Place<1>::grid(images, batch), kBlockThreads, 0, stream>>>(images, seed);
  check_launch("make trial data");
}

void compare(const Images& actual, int batch, const Images& expected, Comparison* result,
             cudaStream_t stream) {
  check(cudaMemsetAsync(result, 0, sizeof(Comparison), stream), "clear a comparison");
  compare_items<<<Place<1>::grid(actual, batch), kBlockThreads, 0, stream>>>(actual, expected,
                                                                             result);
  check_launch("check a kernel");
}

void hold(cudaStream_t stream) {
  constexpr long long kCycles = 400'000;
  wait_for_cycles<<<1, 1, 0, stream>>>(kCycles);
  check_launch("time a kernel");
}

}  // namespace zerohop::native
