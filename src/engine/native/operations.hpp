#pragma once

#include <cstdint>
#include <variant>

#include "engine/native/functions.hpp"

// The arithmetic that a network is reduced to. Every shape is that of one item, so the batch
// appears nowhere in a graph. Images have the axes [1, channels, height, width].

namespace zerohop::native {

/// How a window slides along one axis of an image.
struct Sweep {
  int size = 1;
  int stride = 1;
  int dilation = 1;
  int pad_before = 0;
  int pad_after = 0;

  /// The place in the input, perhaps outside it, that a tap reads for a place in the output.
  constexpr int source(int place, int tap) const {
    return place * stride - pad_before + tap * dilation;
  }

  friend bool operator==(const Sweep&, const Sweep&) = default;
};

struct Window {
  Sweep y;
  Sweep x;

  constexpr int taps() const { return y.size * x.size; }
  constexpr bool is_padded() const {
    return y.pad_before + y.pad_after + x.pad_before + x.pad_after > 0;
  }

  friend bool operator==(const Window&, const Window&) = default;
};

/// activation(image * weights + bias) + residual, the last input being optional.
///
/// In a plan, the image and the weights may both be Int8. Their bytes are then multiplied as they
/// are, and the bias is FP32 with a second row: the factor of each filter's sum.
struct Convolve {
  enum Operand { Image, Weights, Bias, Residual };

  Window window;
  int groups = 1;
  Function activation = Function::Copy;
  /// A Relu follows the residual, as in a ResNet.
  bool rectifies_sum = false;

  friend bool operator==(const Convolve&, const Convolve&) = default;
};

struct MaxPool {
  Window window;
};

/// Repeats each pixel a whole number of times along each axis.
struct Upsample {};

/// Its one or two inputs are broadcast to its shape.
struct Elementwise {
  Function function = Function::Copy;
};

struct Softmax {
  int axis = 0;
};

/// The sum, along `axis`, of the first input's softmax times the second input, a vector.
struct Expectation {
  int axis = 0;
};

/// Over the last two axes; the others are broadcast.
struct MatMul {};

template <class... Others>
using ComputationOr =
    std::variant<Convolve, MaxPool, Upsample, Elementwise, Softmax, Expectation, MatMul, Others...>;
using Computation = ComputationOr<>;

}  // namespace zerohop::native
