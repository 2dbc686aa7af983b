#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <variant>

#include "engine/native/functions.hpp"
#include "engine/native/tally.hpp"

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
  /// A dense layer. In a graph its operands and its result are rows, of any shape that has the
  /// channels last. In a plan they are images.
  bool is_dense = false;

  friend bool operator==(const Convolve&, const Convolve&) = default;
};

struct MaxPool {
  Window window;
};

/// Repeats each pixel a whole number of times along each axis.
struct Upsample {};

/// Each pixel is a weighted sum of some rows and columns of the image, which serves for any Resize
/// and for AveragePool. Each table is [place in the result][tap][place in the image, weight].
struct Resample {
  enum Operand { Image, Rows, Columns };
};

/// Reads images [count, channels, height, width] between their pixels, at a grid of points
/// [count, rows, columns, x and y] that run from -1 to 1.
struct SampleGrid {
  enum Operand { Image, Grid };

  /// -1 and 1 are the centres of the outermost pixels, and not their edges.
  bool aligns_corners = false;
  /// What lies outside is the nearest pixel, and not zero.
  bool repeats_border = false;

  /// In pixels. It is never far outside, whatever the point.
  template <class Real>
  ZEROHOP_SHARED Real place_of(Real point, int extent) const {
    const auto last = static_cast<Real>(extent - 1);
    const Real place = aligns_corners ? (point + 1) * last / 2 : ((point + 1) * (last + 1) - 1) / 2;
    const Real margin = repeats_border ? 0 : 1;
    return std::fmin(std::fmax(place, -margin), last + margin);
  }
};

/// Its inputs are broadcast to its shape.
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

/// Leaves one element of each line along `axis`.
struct Reduce {
  Reduction kind = Reduction::Sum;
  int axis = 0;
};

/// Brings each line along `axis` to a standard size, and then multiplies it by a vector of gains
/// and adds a vector of shifts. The statistics are FP32.
struct Normalize {
  enum Operand { Values, Gains, Shifts };
  enum class Kind {
    /// To a mean of 0 and a variance of 1. `epsilon` is added to the variance.
    Layer,
    /// To a length of 1. `epsilon` is the least length that it divides by.
    Length
  };

  Kind kind = Kind::Layer;
  int axis = 0;
  float epsilon = 0;

  /// `squares` is their sum over a line, after any mean was taken from it.
  template <class Real>
  ZEROHOP_SHARED Real divisor(Real squares, int length) const {
    return kind == Kind::Layer ? std::sqrt(squares / static_cast<Real>(length) + epsilon)
                               : std::fmax(std::sqrt(squares), Real{epsilon});
  }
};

/// The places of the largest elements of each line along `axis`, from the largest down.
struct Rank {
  static constexpr int kMostPlaces = 4096;

  int axis = 0;

  /// No two elements of a line have the same key. Of equal ones, the earlier has the larger.
  ZEROHOP_SHARED static std::uint64_t key_of(float value, unsigned place) {
    constexpr std::uint32_t kSign = 1U << 31U;
    const auto bits = std::bit_cast<std::uint32_t>(value == 0 ? 0.0F : value);
    return std::uint64_t{(bits & kSign) != 0 ? ~bits : bits | kSign} << 32U | ~place;
  }
  static constexpr unsigned place_of(std::uint64_t key) { return ~static_cast<unsigned>(key); }
};

/// Each element comes from the place along `axis` that its index names. The indices are broadcast.
struct Pick {
  enum Operand { Values, Indices };

  int axis = 0;

  /// A negative index counts from the end. A kernel cannot fail, so one outside takes the nearest.
  template <class Real>
  ZEROHOP_SHARED static int place_of(Real index, int extent) {
    const auto count = static_cast<Real>(extent);
    const Real place = index < 0 ? index + count : index;
    return static_cast<int>(std::fmin(std::fmax(place, Real{0}), count - 1));
  }
};

/// Over the last two axes; the others are broadcast.
struct MatMul {};

/// softmax(scale * queries * transposed keys) * values. Each is [..., tokens, depth], and the
/// leading axes are broadcast. In a plan all are FP16, with aligned rows.
struct Attend {
  enum Operand { Queries, Keys, Values };
  static constexpr int kMostDepth = 128;

  /// Positive.
  float scale = 1;
};

template <class... Others>
using ComputationOr =
    std::variant<Convolve, MaxPool, Upsample, Resample, SampleGrid, Elementwise, Softmax,
                 Expectation, Reduce, Normalize, Rank, Pick, MatMul, Attend, Others...>;
using Computation = ComputationOr<>;

}  // namespace zerohop::native
