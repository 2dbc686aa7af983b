#include "kernels/preprocess/rows.hpp"

// clang-format off
#include "kernels/pixels/simd_targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/preprocess/rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace zerohop::rows::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, kPadding>;

void weigh(const std::uint8_t* bytes, int count, float weight, bool accumulate, float* sum) {
  const Floats floats;
  const hn::Rebind<std::int32_t, Floats> ints;
  const hn::Rebind<std::uint8_t, Floats> narrow;
  const int lanes = static_cast<int>(hn::Lanes(floats));
  const auto add = [&](int index, auto loaded) HWY_ATTR {
    const auto values = hn::ConvertTo(floats, hn::PromoteTo(ints, loaded));
    const auto before = accumulate ? hn::LoadU(floats, sum + index) : hn::Zero(floats);
    hn::StoreU(hn::MulAdd(values, hn::Set(floats, weight), before), floats, sum + index);
  };
  int index = 0;
  for (; index + lanes <= count; index += lanes) {
    add(index, hn::LoadU(narrow, bytes + index));
  }
  if (index < count) {
    add(index, hn::LoadN(narrow, bytes + index, count - index));
  }
}

void gather(const float* row, const std::int32_t* indices, const float* weights, int taps,
            int count, float* out) {
  const Floats floats;
  const hn::Rebind<std::int32_t, Floats> ints;
  for (int x = 0; x < count; x += static_cast<int>(hn::Lanes(floats))) {
    auto sum = hn::Zero(floats);
    for (int entry = x; entry < taps * count; entry += count) {
      const auto values = hn::GatherIndex(floats, row, hn::LoadU(ints, indices + entry));
      sum = hn::MulAdd(values, hn::LoadU(floats, weights + entry), sum);
    }
    hn::StoreU(sum, floats, out + x);
  }
}

void finish(const ColorTransform& transform, const InputFormat& format, int count, float* planes) {
  const Floats floats;
  const auto all = [&](float value) HWY_ATTR { return hn::Set(floats, value); };
  for (int x = 0; x < count; x += static_cast<int>(hn::Lanes(floats))) {
    const auto first = hn::LoadU(floats, planes + x);
    const auto second = hn::LoadU(floats, planes + count + x);
    const auto third = hn::LoadU(floats, planes + 2 * count + x);
    for (int channel = 0; channel < 3; ++channel) {
      const std::array<float, 4>& row = transform.rows[channel];
      auto value = hn::MulAdd(first, all(row[0]), all(row[3] + 0.5F));
      value = hn::MulAdd(second, all(row[1]), value);
      value = hn::MulAdd(third, all(row[2]), value);
      const auto level = hn::Clamp(hn::Floor(value), all(0), all(255));
      hn::StoreU(hn::MulAdd(level, all(format.gain[channel]), all(format.offset[channel])), floats,
                 planes + channel * count + x);
    }
  }
}

}  // namespace zerohop::rows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace zerohop::rows {

HWY_EXPORT(weigh);
HWY_EXPORT(gather);
HWY_EXPORT(finish);

void weigh(const std::uint8_t* bytes, int count, float weight, bool accumulate, float* sum) {
  HWY_DYNAMIC_DISPATCH(weigh)(bytes, count, weight, accumulate, sum);
}

void gather(const float* row, const std::int32_t* indices, const float* weights, int taps,
            int count, float* out) {
  HWY_DYNAMIC_DISPATCH(gather)(row, indices, weights, taps, count, out);
}

void finish(const ColorTransform& transform, const InputFormat& format, int count, float* planes) {
  HWY_DYNAMIC_DISPATCH(finish)(transform, format, count, planes);
}

}  // namespace zerohop::rows
#endif
