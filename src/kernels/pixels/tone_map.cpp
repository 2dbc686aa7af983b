#include "kernels/pixels/tone_map.hpp"

namespace zerohop {
namespace {

// The constants of both curves are BT.2100's.

double pq_nits(double signal) {
  constexpr double kM1 = 2610.0 / 16384;
  constexpr double kM2 = 2523.0 / 32;
  constexpr double kC1 = 3424.0 / 4096;
  constexpr double kC2 = 2413.0 / 128;
  constexpr double kC3 = 2392.0 / 128;
  const double root = std::pow(signal, 1 / kM2);
  return 10000 * std::pow(std::max(root - kC1, 0.0) / (kC2 - kC3 * root), 1 / kM1);
}

double hlg_scene_light(double signal) {
  constexpr double kA = 0.17883277;
  constexpr double kB = 0.28466892;
  constexpr double kC = 0.55991073;
  return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - kC) / kA) + kB) / 12;
}

template <class Function>
ToneTables::Table table_of(const Function& function) {
  constexpr int kSteps = ToneTables::Table::kSteps;
  ToneTables::Table table{};
  for (int index = 0; index < std::ssize(table.values); ++index) {
    table.values[index] = static_cast<float>(function(1.0 * std::min(index, kSteps) / kSteps));
  }
  return table;
}

/// For linear light. All three have D65 for white.
ColorTransform to_bt709_from(Primaries primaries) {
  switch (primaries) {
    case Primaries::Bt2020:
      return {{{{1.660491F, -0.587641F, -0.072850F, 0},
                {-0.124550F, 1.132900F, -0.008349F, 0},
                {-0.018151F, -0.100579F, 1.118730F, 0}}}};
    case Primaries::DisplayP3:
      return {{{{1.224940F, -0.224940F, 0, 0},
                {-0.042057F, 1.042057F, 0, 0},
                {-0.019638F, -0.078636F, 1.098274F, 0}}}};
    default:
      return ColorTransform::between({}, {});
  }
}

}  // namespace

ToneTables ToneTables::of(HdrCurve curve) {
  constexpr double kHlgGamma = 1.2;
  constexpr double kDisplayGamma = 2.4;
  return {.light = table_of([curve](double signal) {
            return curve == HdrCurve::Pq ? pq_nits(signal) / ToneMap::kWhiteNits
                                         : hlg_scene_light(signal);
          }),
          .gain = table_of([](double root) {
            return ToneMap::kPeakNits / ToneMap::kWhiteNits * std::pow(root * root, kHlgGamma - 1);
          }),
          .level =
              table_of([](double root) { return 255 * std::pow(root * root, 1 / kDisplayGamma); })};
}

ToneMap ToneMap::of(HdrCurve curve, Primaries primaries, const ToneTables* tables) {
  return {tables, curve == HdrCurve::Hlg, to_bt709_from(primaries)};
}

}  // namespace zerohop
