#pragma once

#include <cmath>

#include "core/arithmetic.hpp"

namespace zerohop::native {

/// What is done to each element.
enum class Function {
  Copy,
  // The activations, which a convolution can end with.
  Relu,
  Relu6,
  Sigmoid,
  HardSigmoid,
  Silu,
  HardSwish,
  Gelu,
  // The others of one operand.
  Exp,
  Log,
  Sqrt,
  Floor,
  Sin,
  Cos,
  Tanh,
  Erf,
  IsNan,
  // Of two.
  Add,
  Sub,
  Mul,
  Div,
  /// Rounded towards zero.
  Quotient,
  /// With the sign of the dividend.
  Remainder,
  /// With the sign of the divisor.
  Modulo,
  Pow,
  Min,
  Max,
  Equal,
  Less,
  LessOrEqual,
  /// The second operand where the first is true, and the third elsewhere.
  Select
};

inline constexpr int kFunctions = static_cast<int>(Function::Select) + 1;

constexpr bool is_activation(Function function) {
  return function >= Function::Relu && function <= Function::Gelu;
}

constexpr int operand_count(Function function) {
  return function == Function::Select ? 3 : (function >= Function::Add ? 2 : 1);
}

// The GPU's quick forms err about as much as rounding to FP16 does, or far less.

#ifdef __CUDA_ARCH__
/// x * sigmoid(2 * angle), with one special-function instruction in place of two, which would hold
/// the first layers back.
__device__ __forceinline__ float gate_by_tanh(float x, float angle) {
  const float half = 0.5F * x;
  float tangent;
  asm("tanh.approx.f32 %0, %1;" : "=f"(tangent) : "f"(angle));
  return fmaf(half, tangent, half);
}
#endif

template <class Real>
ZEROHOP_SHARED Real sigmoid(Real x) {
#ifdef __CUDA_ARCH__
  return __fdividef(1, 1 + __expf(-x));
#else
  return 1 / (1 + std::exp(-x));
#endif
}

template <class Real>
ZEROHOP_SHARED Real hard_sigmoid(Real x) {
#ifdef __CUDA_ARCH__
  return __saturatef(fmaf(x, 1.0F / 6, 0.5F));
#else
  return std::fmin(std::fmax(x / 6 + Real{0.5}, Real{0}), Real{1});
#endif
}

template <class Real>
ZEROHOP_SHARED Real silu(Real x) {
#ifdef __CUDA_ARCH__
  return gate_by_tanh(x, 0.5F * x);
#else
  return x * sigmoid(x);
#endif
}

template <class Real>
ZEROHOP_SHARED Real gelu(Real x) {
#ifdef __CUDA_ARCH__
  // A fit that is within 0.00003 of the form with erf. Its polynomial turns back beyond 7.
  const float square = fminf(x * x, 49);
  return gate_by_tanh(x, x * fmaf(fmaf(-0.00035152F, square, 0.03700565F), square, 0.79750788F));
#else
  return x / 2 * (1 + std::erf(x / std::sqrt(Real{2})));
#endif
}

template <class Real>
ZEROHOP_SHARED Real activate(Function function, Real x) {
  switch (function) {
    case Function::Relu:
      return x < 0 ? 0 : x;
    case Function::Relu6:
      return std::fmin(std::fmax(x, Real{0}), Real{6});
    case Function::Sigmoid:
      return sigmoid(x);
    case Function::HardSigmoid:
      return hard_sigmoid(x);
    case Function::Silu:
      return silu(x);
    case Function::HardSwish:
      return x * hard_sigmoid(x);
    case Function::Gelu:
      return gelu(x);
    default:
      return x;
  }
}

template <class Real>
ZEROHOP_SHARED Real evaluate(Function function, Real x) {
  switch (function) {
    case Function::Exp:
      return std::exp(x);
    case Function::Log:
      return std::log(x);
    case Function::Sqrt:
      return std::sqrt(x);
    case Function::Floor:
      return std::floor(x);
    case Function::Sin:
      return std::sin(x);
    case Function::Cos:
      return std::cos(x);
    case Function::Tanh:
      return std::tanh(x);
    case Function::Erf:
      return std::erf(x);
    case Function::IsNan:
      return std::isnan(x) ? 1 : 0;
    default:
      return activate(function, x);
  }
}

/// Operands that the function does not take are ignored.
template <class Real>
ZEROHOP_SHARED Real evaluate(Function function, Real a, Real b, Real c) {
  switch (function) {
    case Function::Add:
      return a + b;
    case Function::Sub:
      return a - b;
    case Function::Mul:
      return a * b;
    case Function::Div:
      return a / b;
    case Function::Quotient:
      return std::trunc(a / b);
    case Function::Remainder:
      return std::fmod(a, b);
    case Function::Modulo:
      return a - b * std::floor(a / b);
    case Function::Pow:
      return std::pow(a, b);
    case Function::Min:
      return std::fmin(a, b);
    case Function::Max:
      return std::fmax(a, b);
    case Function::Equal:
      return a == b ? 1 : 0;
    case Function::Less:
      return a < b ? 1 : 0;
    case Function::LessOrEqual:
      return a <= b ? 1 : 0;
    case Function::Select:
      return a != 0 ? b : c;
    default:
      return evaluate(function, a);
  }
}

}  // namespace zerohop::native
