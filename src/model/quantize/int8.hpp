#pragma once

#include <algorithm>

namespace zerohop::quantize {

inline constexpr float kLargestStep = 127;

/// What QuantizeLinear makes of a value that is `steps` times its scale: the nearest, ties to even.
inline float to_int8(float steps) {
  // A float this large has no fraction, so adding it rounds, and in a form that vectorises.
  constexpr float kRounder = 3 << 22;
  return (std::min(std::max(steps, -kLargestStep - 1), kLargestStep) + kRounder) - kRounder;
}

}  // namespace zerohop::quantize
