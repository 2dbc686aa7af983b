#pragma once

#include <bit>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include <cuda_fp16.h>

#include "core/arithmetic.hpp"
#include "engine/cuda/operands.hpp"

namespace zerohop::native {

inline constexpr int kBlockThreads = 256;
inline constexpr int kWarpThreads = 32;
inline constexpr int kGroup = static_cast<int>(kChannelGroup);

/// A thread for each of an item's `jobs`, with the item as blockIdx.y.
inline dim3 grid_for(std::int64_t jobs, int batch) {
  return {static_cast<unsigned>(divide_up<std::int64_t>(jobs, kBlockThreads)),
          static_cast<unsigned>(batch)};
}

__device__ inline unsigned job_index() {
  return blockIdx.x * kBlockThreads + threadIdx.x;
}

/// Neighbouring elements that move with one instruction.
template <class Element, int Width>
struct alignas(Width * sizeof(Element)) Vector {
  Element lanes[Width];

  __device__ Element& operator[](int lane) { return lanes[lane]; }
  __device__ const Element& operator[](int lane) const { return lanes[lane]; }
};

template <int Width>
using Floats = Vector<float, Width>;

struct TwoWords {
  uint4 words[2];
};

/// The type that moves `Bytes` bytes in the fewest instructions. Copied as itself, a Vector of
/// __half would move element by element.
template <unsigned Bytes>
using Word = std::tuple_element_t<std::countr_zero(Bytes),
                                  std::tuple<char, short, unsigned, uint2, uint4, TwoWords>>;

/// The coding matters only to bytes.
template <int Width, class Element>
__device__ Floats<Width> load(const Element* from, const Coding& coding = {}) {
  using Bits = Word<Width * sizeof(Element)>;
  const Bits bits = *reinterpret_cast<const Bits*>(from);
  const auto& packed = reinterpret_cast<const Vector<Element, Width>&>(bits);
  Floats<Width> values;
#pragma unroll
  for (int lane = 0; lane < Width; ++lane) {
    if constexpr (std::is_same_v<Element, std::int8_t>) {
      values[lane] = coding.decode(packed[lane]);
    } else {
      values[lane] = static_cast<float>(packed[lane]);
    }
  }
  return values;
}

template <int Width, class Element>
__device__ void store(const Floats<Width>& values, Element* to, const Coding& coding = {}) {
  using Bits = Word<Width * sizeof(Element)>;
  Vector<Element, Width> packed;
#pragma unroll
  for (int lane = 0; lane < Width; ++lane) {
    if constexpr (std::is_same_v<Element, std::int8_t>) {
      packed[lane] = coding.encode(values[lane]);
    } else {
      packed[lane] = static_cast<Element>(values[lane]);
    }
  }
  *reinterpret_cast<Bits*>(to) = reinterpret_cast<const Bits&>(packed);
}

template <int Width>
__device__ Floats<Width> read(const Images& images, int item, int pixel, int channel) {
  return images.format.is_quantised()
             ? load<Width>(images.at<std::int8_t>(item, pixel, channel), images.format.coding)
             : load<Width>(images.at(item, pixel, channel));
}

template <int Width>
__device__ void write(const Floats<Width>& values, const Images& images, int item, int pixel,
                      int channel) {
  if (images.format.is_quantised()) {
    store(values, images.at<std::int8_t>(item, pixel, channel), images.format.coding);
  } else {
    store(values, images.at(item, pixel, channel));
  }
}

/// The `Width` channels of one pixel that a thread works on.
template <int Width>
struct Place {
  __device__ explicit Place(const Images& images)
      : pixel(job_index() / (images.channels / Width)),
        channel(job_index() % (images.channels / Width) * Width),
        y(static_cast<unsigned>(pixel) / images.width),
        x(pixel - y * images.width),
        is_inside(y < images.height) {}

  static dim3 grid(const Images& images, int batch) {
    return grid_for(images.pixels() * (images.channels / Width), batch);
  }

  int item = blockIdx.y;
  int pixel;
  int channel;
  int y;
  int x;
  bool is_inside;
};

/// Calls `action` with the activation as an integral_constant, unless it is Copy. A loop inside the
/// action is then free of branches.
template <Function kCandidate = Function::Relu, class Action>
__device__ __forceinline__ void with_activation(Function activation, const Action& action) {
  constexpr auto kNext = static_cast<Function>(static_cast<int>(kCandidate) + 1);
  if (activation == kCandidate) {
    action(std::integral_constant<Function, kCandidate>());
  } else if constexpr (is_activation(kNext)) {
    with_activation<kNext>(activation, action);
  }
}

/// Turns a convolution's sums into its output.
template <int Width>
__device__ void finish(const Convolution& layer, Floats<Width> sums, const Floats<Width>& bias,
                       const Place<Width>& place) {
#pragma unroll
  for (int lane = 0; lane < Width; ++lane) {
    sums[lane] += bias[lane];
  }
  with_activation(layer.activation, [&](auto activation) {
#pragma unroll
    for (int lane = 0; lane < Width; ++lane) {
      sums[lane] = activate(activation(), sums[lane]);
    }
  });
  if (layer.residual.data != nullptr) {
    const Floats<Width> residual =
        read<Width>(layer.residual, place.item, place.pixel, place.channel);
#pragma unroll
    for (int lane = 0; lane < Width; ++lane) {
      sums[lane] += residual[lane];
      sums[lane] = layer.rectifies_sum ? activate(Function::Relu, sums[lane]) : sums[lane];
    }
  }
  write(sums, layer.output, place.item, place.pixel, place.channel);
}

}  // namespace zerohop::native
