#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"

// Some work is written once, for a team of threads that all run the same code. They share work
// only through the team's loops, each of which ends with a barrier. A loop's items may run in any
// order, so no item reads what another item of that loop writes. Nor does code between two loops
// read what the second writes, because another thread may be in it already.

namespace zerohop {

/// An integer that orders candidates. 0 means that there is none.
using Rank = std::uint64_t;

/// Orders by `merit`, which is from 0 to 65535, and then prefers the lower index.
ZEROHOP_SHARED Rank rank_of(float merit, int index) {
  const auto level = static_cast<std::uint32_t>(merit * (1 << 16));
  return Rank{level} << 32 | ~static_cast<std::uint32_t>(index);
}

ZEROHOP_SHARED int index_in(Rank rank) {
  return static_cast<int>(~static_cast<std::uint32_t>(rank));
}

ZEROHOP_SHARED Rank with_index(Rank rank, int index) {
  return rank >> 32 << 32 | ~static_cast<std::uint32_t>(index);
}

// Ways to fold a row. They take integers, for which the order of the terms makes no difference.
struct Sum {
  template <class T>
  ZEROHOP_SHARED T operator()(T a, T b) const {
    return a + b;
  }
};

struct Highest {
  template <class T>
  ZEROHOP_SHARED T operator()(T a, T b) const {
    return a < b ? b : a;
  }
};

/// The team of one thread, which also defines what a team does.
struct SoloTeam {
  template <class Body>
  void for_each(int count, const Body& body) const {
    for (int i = 0; i < count; ++i) {
      body(i);
    }
  }

  /// For each row, folds `term(row, column)` over the columns, from 0, then calls
  /// `finish(row, result)`.
  template <class Fold, class Term, class Finish>
  void fold_rows(int rows, int columns, Fold fold, const Term& term, const Finish& finish) const {
    for (int row = 0; row < rows; ++row) {
      decltype(term(0, 0)) result = 0;
      for (int column = 0; column < columns; ++column) {
        result = fold(result, term(row, column));
      }
      finish(row, result);
    }
  }

  /// Lists in `chosen`, in rising order, the items that pass `test`. Returns how many did.
  template <class Test>
  int select(int count, int* chosen, const Test& test) const {
    int passed = 0;
    for (int i = 0; i < count; ++i) {
      if (test(i)) {
        chosen[passed++] = i;
      }
    }
    return passed;
  }

  /// Keeps the higher of the two in `best`. The items of a loop may share `best`.
  static void raise(Rank& best, Rank offer) { best = Highest{}(best, offer); }
};

}  // namespace zerohop
