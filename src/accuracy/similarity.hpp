#pragma once

#include <cmath>
#include <numeric>
#include <span>

namespace zerohop::accuracy {

inline double dot(std::span<const float> a, std::span<const float> b) {
  return a.size() == b.size() ? std::inner_product(a.begin(), a.end(), b.begin(), 0.0) : 0;
}

/// 0 where either has no direction, or their lengths differ.
inline double cosine(std::span<const float> a, std::span<const float> b) {
  const double value = dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
  return std::isfinite(value) ? value : 0;
}

}  // namespace zerohop::accuracy
