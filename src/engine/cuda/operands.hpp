#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include <cuda_fp16.h>

#include "engine/native/plan.hpp"

namespace zerohop::native {

/// A view of the plan, in device memory.
struct Operand {
  /// The first element of the first item.
  void* data = nullptr;
  Format format;
  std::int64_t item_stride = 0;
  Layout layout;
};

struct Operands {
  int batch = 1;
  std::vector<Operand> inputs;
  Operand output;
};

/// A batch of FP16 or Int8 images with channels innermost.
struct Images {
  void* data = nullptr;
  std::int64_t item_stride = 0;
  int channels = 0;
  int height = 0;
  int width = 0;
  /// From one pixel to the next.
  int pitch = 0;
  Format format;

  constexpr int pixels() const { return height * width; }
  constexpr bool contains(int y, int x) const {
    return y >= 0 && y < height && x >= 0 && x < width;
  }
  template <class Element = __half>
  constexpr Element* at(int item, int pixel, int channel = 0) const {
    return static_cast<Element*>(data) + item * item_stride + (pixel * pitch + channel);
  }
};

inline Images images_of(const Operand& operand) {
  const Shape& shape = operand.layout.shape;
  return {operand.data,
          operand.item_stride,
          static_cast<int>(shape[1]),
          static_cast<int>(shape[2]),
          static_cast<int>(shape[3]),
          static_cast<int>(operand.layout.strides[3]),
          operand.format};
}

/// A Convolve step in device memory.
struct Convolution : Convolve {
  Convolution(const Convolve& convolve, const Operands& operands)
      : Convolve(convolve),
        batch(operands.batch),
        input(images_of(operands.inputs[Image])),
        output(images_of(operands.output)),
        residual(operands.inputs.size() > Residual ? images_of(operands.inputs[Residual])
                                                   : Images{}) {
    void* const filters = operands.inputs[Weights].data;
    void* const biases = operands.inputs[Bias].data;
    if (multiplies_integers()) {
      auto* const rows = static_cast<float*>(biases);
      integers = {static_cast<std::int8_t*>(filters), rows, rows + output.channels};
    } else {
      weights = static_cast<__half*>(filters);
      bias = static_cast<__half*>(biases);
    }
  }

  constexpr bool multiplies_integers() const { return input.format.is_quantised(); }
  constexpr bool is_all_halves() const {
    return !multiplies_integers() && !output.format.is_quantised() &&
           !residual.format.is_quantised();
  }
  constexpr void* any_weights() const {
    return multiplies_integers() ? static_cast<void*>(integers.weights) : weights;
  }
  constexpr bool is_depthwise() const {
    return groups > 1 && groups == input.channels && groups == output.channels;
  }

  /// A 1x1 layer as one item with one row of all the pixels, if no gap lies between items. A kernel
  /// then wastes no part of a tile at the end of each.
  Convolution with_items_joined() const {
    Convolution joined = *this;
    joined.batch = 1;
    for (Images* images : {&joined.input, &joined.output, &joined.residual}) {
      if (window != Window{} ||
          images->item_stride != std::int64_t{images->pixels()} * images->pitch ||
          images->item_stride * batch > std::numeric_limits<int>::max()) {
        return *this;
      }
      images->width = images->pixels() * batch;
      images->height = 1;
      images->item_stride *= batch;
    }
    return joined;
  }

  int batch;
  Images input;
  Images output;
  /// Its data is null if there is none.
  Images residual;
  /// [tap][channel] if it is depthwise, else [filter][tap][channel of the group].
  __half* weights = nullptr;
  __half* bias = nullptr;
  /// In place of those two, if it multiplies integers.
  struct {
    std::int8_t* weights = nullptr;
    float* biases = nullptr;
    float* factors = nullptr;
  } integers;
};

}  // namespace zerohop::native
