#pragma once

#include <cmath>

#include "core/arithmetic.hpp"

namespace zerohop::native {

/// What is done to one element, or to a pair from Add on.
enum class Function { Copy, Relu, Sigmoid, Silu, Exp, Sqrt, Floor, Add, Sub, Mul, Div, Pow, Equal };

// The GPU's quick forms err about as much as rounding to FP16 does, or far less.

template <class Real>
ZEROHOP_SHARED Real sigmoid(Real x) {
#ifdef __CUDA_ARCH__
  return __fdividef(1, 1 + __expf(-x));
#else
  return 1 / (1 + std::exp(-x));
#endif
}

template <class Real>
ZEROHOP_SHARED Real silu(Real x) {
#ifdef __CUDA_ARCH__
  // One special-function instruction in place of two, which would hold the first layers back.
  const float half = 0.5F * x;
  float tangent;
  asm("tanh.approx.f32 %0, %1;" : "=f"(tangent) : "f"(half));
  return fmaf(half, tangent, half);
#else
  return x * sigmoid(x);
#endif
}

/// The functions that a convolution can end with.
constexpr bool is_activation(Function function) {
  return function == Function::Relu || function == Function::Sigmoid || function == Function::Silu;
}

template <class Real>
ZEROHOP_SHARED Real activate(Function function, Real x) {
  if (function == Function::Silu) {
    return silu(x);
  }
  if (function == Function::Sigmoid) {
    return sigmoid(x);
  }
  return function == Function::Relu && x < 0 ? 0 : x;
}

template <class Real>
ZEROHOP_SHARED Real evaluate(Function function, Real a, Real b) {
  switch (function) {
    case Function::Exp:
      return std::exp(a);
    case Function::Sqrt:
      return std::sqrt(a);
    case Function::Floor:
      return std::floor(a);
    case Function::Add:
      return a + b;
    case Function::Sub:
      return a - b;
    case Function::Mul:
      return a * b;
    case Function::Div:
      return a / b;
    case Function::Pow:
      return std::pow(a, b);
    case Function::Equal:
      return a == b ? 1 : 0;
    default:
      return activate(function, a);
  }
}

}  // namespace zerohop::native
