#include "core/cuda/cuda_support.hpp"
#include "engine/cuda/kernels.hpp"
#include "engine/cuda/vectors.cuh"

namespace zerohop::native {
namespace {

using Channels = Vector<__half2, kGroup / 2>;

/// Calls `visit(tap, channels)` for each tap of the window at a place, with `padding` for those
/// outside the input. With a `Width` other than 0, which must be the window's, a row's loads are
/// all under way at once.
template <int Width, class Visit>
__device__ void for_each_tap(const Window& window, const Images& input, const Place<kGroup>& place,
                             __half padding, const Visit& visit) {
  constexpr int kAtOnce = Width == 0 ? 1 : Width;
  const __half2 pair = __half2half2(padding);
  const __half* image = input.at(place.item, 0, place.channel);
  for (int row = 0; row < window.y.size; ++row) {
    const int y = window.y.source(place.y, row);
    for (int first = 0; first < (Width == 0 ? window.x.size : 1); ++first) {
      Channels values[kAtOnce];
#pragma unroll
      for (int index = 0; index < kAtOnce; ++index) {
        const int x = window.x.source(place.x, first + index);
        const auto* at =
            reinterpret_cast<const uint4*>(image + (y * input.width + x) * input.pitch);
        values[index] = {{pair, pair, pair, pair}};
        if (input.contains(y, x)) {
          reinterpret_cast<uint4&>(values[index]) = __ldg(at);
        }
      }
#pragma unroll
      for (int index = 0; index < kAtOnce; ++index) {
        visit(row * window.x.size + first + index, values[index]);
      }
    }
  }
}

/// Kernels that do no arithmetic take Int8 images as halves of two channels each.
Images as_halves(Images images) {
  if (images.format.is_quantised()) {
    images.item_stride /= 2;
    images.channels /= 2;
    images.pitch /= 2;
  }
  return images;
}

template <bool kHoldsBytes>
__device__ __half2 larger(__half2 a, __half2 b) {
  if constexpr (kHoldsBytes) {
    const unsigned bytes = __vmaxs4(reinterpret_cast<unsigned&>(a), reinterpret_cast<unsigned&>(b));
    return reinterpret_cast<const __half2&>(bytes);
  } else {
    return __hmax2(a, b);
  }
}

template <int Width, bool kHoldsBytes>
__global__ void max_pool(Window window, Images input, Images output) {
  const Place<kGroup> place(output);
  if (!place.is_inside) {
    return;
  }
  const __half lowest = kHoldsBytes ? __ushort_as_half(0x8080) : __hneg(CUDART_MAX_NORMAL_FP16);
  const __half2 start = __half2half2(lowest);
  Channels largest{{start, start, start, start}};
  for_each_tap<Width>(window, input, place, lowest, [&](int /*tap*/, const Channels& values) {
#pragma unroll
    for (int pair = 0; pair < kGroup / 2; ++pair) {
      largest[pair] = larger<kHoldsBytes>(largest[pair], values[pair]);
    }
  });
  *reinterpret_cast<uint4*>(output.at(place.item, place.pixel, place.channel)) =
      reinterpret_cast<uint4&>(largest);
}

__global__ void repeat_pixels(Images input, Images output, int rows, int columns) {
  const Place<kGroup> place(input);
  if (!place.is_inside) {
    return;
  }
  const auto values = *reinterpret_cast<uint4*>(input.at(place.item, place.pixel, place.channel));
  for (int y = place.y * rows; y < (place.y + 1) * rows; ++y) {
    for (int x = place.x * columns; x < (place.x + 1) * columns; ++x) {
      *reinterpret_cast<uint4*>(output.at(place.item, y * output.width + x, place.channel)) =
          values;
    }
  }
}

template <int Width>
__global__ void convolve_depthwise(Convolution layer) {
  const Place<kGroup> place(layer.output);
  if (!place.is_inside) {
    return;
  }
  Floats<kGroup> sums{};
  const auto add = [&](int tap, const Channels& values) {
    const auto weights = load<kGroup>(layer.weights + tap * layer.groups + place.channel);
#pragma unroll
    for (int lane = 0; lane < kGroup; ++lane) {
      const __half2 pair = values[lane / 2];
      sums[lane] = fmaf(lane % 2 == 0 ? pair.x : pair.y, weights[lane], sums[lane]);
    }
  };
  for_each_tap<Width>(layer.window, layer.input, place, CUDART_ZERO_FP16, add);
  finish(layer, sums, load<kGroup>(layer.bias + place.channel), place);
}

template <class Element>
__global__ void convolve_plainly(Convolution layer) {
  const Place<1> place(layer.output);
  if (!place.is_inside) {
    return;
  }
  const Window& window = layer.window;
  const int depth = layer.input.channels / layer.groups;
  const int first = place.channel / (layer.output.channels / layer.groups) * depth;
  constexpr bool kIsInteger = std::is_same_v<Element, std::int8_t>;
  std::conditional_t<kIsInteger, int, float> sum = 0;
  for (int tap = 0; tap < window.taps(); ++tap) {
    const int y = window.y.source(place.y, tap / window.x.size);
    const int x = window.x.source(place.x, tap % window.x.size);
    if (!layer.input.contains(y, x)) {
      continue;
    }
    const Element* values = layer.input.at<Element>(place.item, y * layer.input.width + x, first);
    const Element* weights = static_cast<Element*>(layer.any_weights()) +
                             (layer.is_depthwise() ? tap * layer.groups + place.channel
                                                   : (place.channel * window.taps() + tap) * depth);
    for (int channel = 0; channel < depth; ++channel) {
      if constexpr (kIsInteger) {
        sum += values[channel] * weights[channel];
      } else {
        sum = fmaf(values[channel], weights[channel], sum);
      }
    }
  }
  if constexpr (kIsInteger) {
    const float scaled = static_cast<float>(sum) * layer.integers.factors[place.channel];
    finish(layer, Floats<1>{{scaled}}, load<1>(layer.integers.biases + place.channel), place);
  } else {
    finish(layer, Floats<1>{{sum}}, load<1>(layer.bias + place.channel), place);
  }
}

template <int Width>
__global__ void finish_in_place(Convolution layer) {
  if (const Place<Width> place(layer.output); place.is_inside) {
    const auto sums = load<Width>(layer.output.at(place.item, place.pixel, place.channel));
    finish(layer, sums, load<Width>(layer.bias + place.channel), place);
  }
}

}  // namespace

void launch(const MaxPool& pool, const Operands& operands, cudaStream_t stream) {
  const Images output = as_halves(images_of(operands.output));
  const bool is_usual = pool.window.x.size == 5;
  const auto on_bytes = is_usual ? max_pool<5, true> : max_pool<0, true>;
  const auto on_halves = is_usual ? max_pool<5, false> : max_pool<0, false>;
  const auto kernel = output.format.is_quantised() ? on_bytes : on_halves;
  kernel<<<Place<kGroup>::grid(output, operands.batch), kBlockThreads, 0, stream>>>(
      pool.window, as_halves(images_of(operands.inputs[0])), output);
  check_launch("pool an image");
}

void launch(const Upsample& /*upsample*/, const Operands& operands, cudaStream_t stream) {
  const Images input = as_halves(images_of(operands.inputs[0]));
  const Images output = as_halves(images_of(operands.output));
  repeat_pixels<<<Place<kGroup>::grid(input, operands.batch), kBlockThreads, 0, stream>>>(
      input, output, output.height / input.height, output.width / input.width);
  check_launch("enlarge an image");
}

void launch_depthwise(const Convolution& layer, cudaStream_t stream) {
  const dim3 grid = Place<kGroup>::grid(layer.output, layer.batch);
  const int width = layer.window.x.size;
  const auto unusual = width == 5 ? convolve_depthwise<5> : convolve_depthwise<0>;
  const auto kernel = width == 3 ? convolve_depthwise<3> : unusual;
  kernel<<<grid, kBlockThreads, 0, stream>>>(layer);
  check_launch("run a depthwise convolution");
}

void launch_plain(const Convolution& layer, cudaStream_t stream) {
  const dim3 grid = Place<1>::grid(layer.output, layer.batch);
  const auto kernel =
      layer.multiplies_integers() ? convolve_plainly<std::int8_t> : convolve_plainly<__half>;
  kernel<<<grid, kBlockThreads, 0, stream>>>(layer);
  check_launch("run a convolution");
}

void launch_epilogue(const Convolution& layer, cudaStream_t stream) {
  if (layer.output.channels % kGroup == 0) {
    const dim3 grid = Place<kGroup>::grid(layer.output, layer.batch);
    finish_in_place<kGroup><<<grid, kBlockThreads, 0, stream>>>(layer);
  } else {
    const dim3 grid = Place<1>::grid(layer.output, layer.batch);
    finish_in_place<1><<<grid, kBlockThreads, 0, stream>>>(layer);
  }
  check_launch("finish a convolution");
}

}  // namespace zerohop::native
