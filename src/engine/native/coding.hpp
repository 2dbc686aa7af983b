#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "core/arithmetic.hpp"

namespace zerohop::native {

/// What the bytes of a quantised tensor mean: (byte - zero) * scale. They are signed, so a file's
/// unsigned ones are taken less 128, and so is their zero point.
class Coding {
 public:
  static constexpr int kLowest = -128;
  static constexpr int kHighest = 127;

  constexpr Coding() = default;
  constexpr Coding(float scale, int zero) : scale_(scale), inverse_(1 / scale), zero_(zero) {}

  constexpr float scale() const { return scale_; }
  constexpr float inverse() const { return inverse_; }
  constexpr int zero() const { return zero_; }

  ZEROHOP_SHARED float decode(std::int8_t byte) const {
    return static_cast<float>(byte - zero_) * scale_;
  }

  ZEROHOP_SHARED std::int8_t encode(float value) const {
    // Adding this rounds to even and leaves the integer in the low bits. A GPU's own conversion
    // would queue behind the activation's special function.
    constexpr float kRounder = 0x1.8p23F;
    const float steps = fminf(fmaxf(value * inverse_, static_cast<float>(kLowest - zero_)),
                              static_cast<float>(kHighest - zero_));
    return static_cast<std::int8_t>(std::bit_cast<int>(steps + kRounder) + zero_);
  }

  friend bool operator==(const Coding&, const Coding&) = default;

 private:
  float scale_ = 1;
  float inverse_ = 1;
  int zero_ = 0;
};

}  // namespace zerohop::native
