#pragma once

#include <cmath>
#include <limits>

#include "core/arithmetic.hpp"

namespace zerohop::native {

enum class Reduction { Sum, Mean, Norm, Product, Max, ArgMax };

inline constexpr int kReductions = static_cast<int>(Reduction::ArgMax) + 1;

/// A reduction of some of a line's elements.
template <class Real>
struct Tally {
  ZEROHOP_SHARED static Tally of_nothing(Reduction kind) {
    if (kind == Reduction::Max || kind == Reduction::ArgMax) {
      return {-std::numeric_limits<Real>::infinity(), 0};
    }
    return {kind == Reduction::Product ? Real{1} : Real{0}, 0};
  }

  ZEROHOP_SHARED void add(Reduction kind, Real element, int at) {
    merge(kind, {kind == Reduction::Norm ? element * element : element, at});
  }

  ZEROHOP_SHARED void merge(Reduction kind, const Tally& other) {
    if (kind == Reduction::ArgMax) {
      if (other.value > value || (other.value == value && other.place < place)) {
        *this = other;
      }
    } else if (kind == Reduction::Max) {
      value = std::fmax(value, other.value);
    } else {
      value = kind == Reduction::Product ? value * other.value : value + other.value;
    }
  }

  /// Once it holds the whole line.
  ZEROHOP_SHARED Real result(Reduction kind, int length) const {
    switch (kind) {
      case Reduction::Mean:
        return value / static_cast<Real>(length);
      case Reduction::Norm:
        return std::sqrt(value);
      case Reduction::ArgMax:
        return static_cast<Real>(place);
      default:
        return value;
    }
  }

  Real value;
  /// Of the first largest element, for ArgMax.
  int place;
};

}  // namespace zerohop::native
