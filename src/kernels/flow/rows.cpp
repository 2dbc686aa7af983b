#include "kernels/flow/rows.hpp"

#include <algorithm>

// clang-format off
#include "kernels/pixels/simd_targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/flow/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace zerohop::flow::rows::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Shorts = hn::CappedTag<std::int16_t, kColumns>;
using Ints = hn::Repartition<std::int32_t, Shorts>;
using Bytes = hn::CappedTag<std::uint8_t, kColumns>;

void halve(const Halve& job, int y) {
  const hn::CappedTag<std::uint16_t, kMargin> wide;
  const hn::Repartition<std::uint8_t, decltype(wide)> pairs;
  const hn::Rebind<std::uint8_t, decltype(wide)> narrow;
  const auto blend = [&](auto far, auto near, auto middle) HWY_ATTR {
    return hn::Add(hn::Add(far, hn::ShiftLeft<2>(hn::Add(near, middle))), hn::ShiftLeft<1>(middle));
  };
  for (int x = 0; x < job.to.size.width; x += static_cast<int>(hn::Lanes(wide))) {
    const auto across = [&](int down) HWY_ATTR {
      const std::uint8_t* const line = job.from.at(2 * x, 2 * y + down);
      const auto even = [&](int offset) HWY_ATTR {
        return hn::And(hn::BitCast(wide, hn::LoadU(pairs, line + offset)), hn::Set(wide, 0xFF));
      };
      return blend(hn::Add(even(-2), even(2)), hn::Add(even(-1), even(1)), even(0));
    };
    const auto sum =
        blend(hn::Add(across(-2), across(2)), hn::Add(across(-1), across(1)), across(0));
    const auto levels = hn::ShiftRight<8>(hn::Add(sum, hn::Set(wide, 128)));
    hn::StoreU(hn::TruncateTo(narrow, levels), narrow, job.to.at(x, y));
  }
}

/// Those of the wanted pixels that may be corners at the threshold `bar`.
HWY_INLINE hn::Mask<Bytes> may_be_corners(const std::uint8_t* pixels, int stride, int bar,
                                          hn::Mask<Bytes> wanted) {
  const Bytes bytes;
  const auto ring = [&](int place)
                        HWY_ATTR { return hn::LoadU(bytes, pixels + ring_offset(place, stride)); };
  const auto own = hn::LoadU(bytes, pixels);
  const auto bright = hn::SaturatedAdd(own, hn::Set(bytes, bar));
  const auto dark = hn::SaturatedSub(own, hn::Set(bytes, bar));
  // Any nine in a row hold one of each two opposites. Few pixels pass all eight such tests.
  auto brighter = wanted;
  auto darker = wanted;
  for (const int place : {0, 4, 2, 6, 1, 3, 5, 7}) {
    const auto one = ring(place);
    const auto opposite = ring(place + kRing / 2);
    brighter = hn::And(brighter, hn::Gt(hn::Max(one, opposite), bright));
    darker = hn::And(darker, hn::Lt(hn::Min(one, opposite), dark));
    if (place == 4 && hn::AllFalse(bytes, hn::Or(brighter, darker))) {
      break;
    }
  }
  return hn::Or(brighter, darker);
}

void rank_corners(const RankCorners& job, int row) {
  const Bytes bytes;
  const int lanes = static_cast<int>(hn::Lanes(bytes));
  const CornerGrid& cells = job.cells;
  const Size size = job.plane.size;
  for (int column = 0; column < cells.columns; ++column) {
    const int cell = row * cells.columns + column;
    const int right = std::min((column + 1) * cells.side, size.width);
    const int bottom = std::min((row + 1) * cells.side, size.height);
    // In reading order, only a higher score can take the cell.
    const auto bar = [&] { return std::max(job.threshold, cells.score_in(cell) + 1); };
    for (int y = row * cells.side; y < bottom && cells.ranks[cell] != CornerGrid::kTaken; ++y) {
      for (int x = column * cells.side; x < right; x += lanes) {
        auto hopeful = may_be_corners(job.plane.at(x, y), job.plane.stride, bar(),
                                      hn::FirstN(bytes, right - x));
        while (!hn::AllFalse(bytes, hopeful)) {
          const int lane = static_cast<int>(hn::FindKnownFirstTrue(bytes, hopeful));
          hopeful = hn::AndNot(hn::FirstN(bytes, lane + 1), hopeful);
          if (const int score = corner_score(job.plane, x + lane, y, bar()); score > 0) {
            job.offer(x + lane, y, score);
          }
        }
      }
    }
  }
}

/// As Tap::read, for a vector of columns.
template <class Take>
HWY_INLINE void read(const Tap& tap, int column, int rows, const Take& take) {
  const Shorts shorts;
  const hn::Rebind<std::uint8_t, Shorts> narrow;
  const auto right = hn::Set(shorts, tap.right);
  const auto down = hn::Set(shorts, tap.down);
  const auto across = [&](int row) HWY_ATTR {
    const std::uint8_t* const pixels = tap.pixel + row * tap.stride + column;
    const auto left = hn::ShiftLeft<7>(hn::PromoteTo(shorts, hn::LoadU(narrow, pixels)));
    const auto next = hn::ShiftLeft<7>(hn::PromoteTo(shorts, hn::LoadU(narrow, pixels + 1)));
    return hn::Add(left, hn::MulFixedPoint15(hn::Sub(next, left), right));
  };
  auto upper = across(0);
  for (int row = 0; row < rows; ++row) {
    const auto lower = across(row + 1);
    const auto value = hn::Add(upper, hn::MulFixedPoint15(hn::Sub(lower, upper), down));
    take(row, hn::ShiftRight<2>(hn::Add(value, hn::Set(shorts, 2))));
    upper = lower;
  }
}

HWY_INLINE hn::Vec<Ints> add_products(hn::Vec<Ints> sums, hn::Vec<Shorts> a, hn::Vec<Shorts> b) {
  return hn::Add(sums, hn::WidenMulPairwiseAdd(Ints(), a, b));
}

/// A lane's sum fits 32 bits, and theirs together may not.
HWY_INLINE std::int64_t total(hn::Vec<Ints> sums) {
  const hn::Repartition<std::int64_t, Ints> longs;
  return hn::ReduceSum(longs,
                       hn::Add(hn::PromoteLowerTo(longs, sums), hn::PromoteUpperTo(longs, sums)));
}

Sums learn(const Tap& tap, int side, Patch& patch) {
  const Shorts shorts;
  const int lanes = static_cast<int>(hn::Lanes(shorts));
  for (int column = 0; column < side + 2; column += lanes) {
    read(tap, column, side + 2, [&](int row, auto values) HWY_ATTR {
      hn::StoreU(values, shorts, &patch.levels[row][column]);
    });
  }
  Sums sums{};
  for (int column = 0; column < side; column += lanes) {
    const auto inside = hn::FirstN(shorts, side - column);
    const auto slope = [&](auto one_side, auto middle, auto other_side) HWY_ATTR {
      const auto sides = hn::Add(one_side, other_side);
      return hn::IfThenElseZero(
          inside, hn::Add(hn::MulFixedPoint15(sides, hn::Set(shorts, kSideWeight)),
                          hn::MulFixedPoint15(middle, hn::Set(shorts, kMiddleWeight))));
    };
    auto xx = hn::Zero(Ints());
    auto xy = xx;
    auto yy = xx;
    for (int row = 0; row < side; ++row) {
      const auto level = [&](int down, int right) HWY_ATTR {
        return hn::LoadU(shorts, &patch.levels[row + down][column + right]);
      };
      const auto x = slope(hn::Sub(level(0, 2), level(0, 0)), hn::Sub(level(1, 2), level(1, 0)),
                           hn::Sub(level(2, 2), level(2, 0)));
      const auto y = slope(hn::Sub(level(2, 0), level(0, 0)), hn::Sub(level(2, 1), level(0, 1)),
                           hn::Sub(level(2, 2), level(0, 2)));
      hn::StoreU(x, shorts, &patch.slopes_x[row][column]);
      hn::StoreU(y, shorts, &patch.slopes_y[row][column]);
      xx = add_products(xx, x, x);
      xy = add_products(xy, x, y);
      yy = add_products(yy, y, y);
    }
    sums = {sums[0] + total(xx), sums[1] + total(xy), sums[2] + total(yy)};
  }
  return sums;
}

Sums compare(const Tap& tap, int side, const Patch& patch) {
  const Shorts shorts;
  Sums sums{};
  for (int column = 0; column < side; column += static_cast<int>(hn::Lanes(shorts))) {
    const auto inside = hn::IfThenElseZero(hn::FirstN(shorts, side - column), hn::Set(shorts, 1));
    auto x = hn::Zero(Ints());
    auto y = x;
    auto sizes = x;
    read(tap, column, side, [&](int row, auto values) HWY_ATTR {
      const auto changes = hn::Sub(values, hn::LoadU(shorts, &patch.levels[row + 1][column + 1]));
      x = add_products(x, changes, hn::LoadU(shorts, &patch.slopes_x[row][column]));
      y = add_products(y, changes, hn::LoadU(shorts, &patch.slopes_y[row][column]));
      sizes = add_products(sizes, hn::Abs(changes), inside);
    });
    sums = {sums[0] + total(x), sums[1] + total(y), sums[2] + total(sizes)};
  }
  return sums;
}

}  // namespace zerohop::flow::rows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace zerohop::flow::rows {

HWY_EXPORT(halve);
HWY_EXPORT(rank_corners);
HWY_EXPORT(learn);
HWY_EXPORT(compare);

void halve(const Halve& job, int y) {
  HWY_DYNAMIC_DISPATCH(halve)(job, y);
}

void rank_corners(const RankCorners& job, int row) {
  HWY_DYNAMIC_DISPATCH(rank_corners)(job, row);
}

Sums learn(const Tap& tap, int side, Patch& patch) {
  return HWY_DYNAMIC_DISPATCH(learn)(tap, side, patch);
}

Sums compare(const Tap& tap, int side, const Patch& patch) {
  return HWY_DYNAMIC_DISPATCH(compare)(tap, side, patch);
}

}  // namespace zerohop::flow::rows
#endif
