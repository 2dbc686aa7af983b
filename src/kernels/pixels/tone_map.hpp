#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/pixels/color.hpp"

namespace zerohop {

/// The two kinds of HDR signal in ITU-R BT.2100.
enum class HdrCurve { Pq, Hlg };
enum class Primaries { Bt709, Bt2020, DisplayP3 };

/// The functions of a tone map that would each need a power. Light is 1 at reference white.
struct ToneTables {
  /// A function on [0, 1].
  struct Table {
    static constexpr int kSteps = 1024;
    /// The last value is there twice, so that 1 has a neighbour too.
    std::array<float, kSteps + 2> values;

    ZEROHOP_SHARED float operator()(float x) const {
      const float place = std::min(std::max(x, 0.0F), 1.0F) * kSteps;
      const auto index = static_cast<int>(place);
      const float part = place - static_cast<float>(index);
      return values[index] + part * (values[index + 1] - values[index]);
    }
  };

  /// From a signal to light: PQ's of the display, HLG's of the scene.
  Table light;
  /// From the root of the scene's luminance to what HLG's display multiplies light by.
  Table gain;
  /// From the root of light to an 8-bit level. Roots spread the steep part near black.
  Table level;

  static ToneTables of(HdrCurve curve);
};

/// Takes HDR colours to BT.709's, which networks are trained on. It depends on no other pixel and
/// no metadata, so a frame looks the same wherever decoding began.
struct ToneMap {
  /// BT.2408's reference white, and the peak that most HDR video is graded to.
  static constexpr float kWhiteNits = 203;
  static constexpr float kPeakNits = 1000;
  /// Light up to this stays as it is. The rest is bent so that the peak comes to white.
  static constexpr float kKnee = 0.5F;

  /// On the device.
  const ToneTables* tables = nullptr;
  bool needs_gain = false;
  ColorTransform to_bt709;

  static ToneMap of(HdrCurve curve, Primaries primaries, const ToneTables* tables);

  /// Both are R, G and B on the scale of 0 to 255.
  ZEROHOP_SHARED Pixel operator()(const Pixel& signal) const {
    const Pixel wide = light_of(signal);
    Pixel light{to_bt709.channel(0, wide), to_bt709.channel(1, wide), to_bt709.channel(2, wide)};
    // One factor for all three keeps the hue.
    const float factor = compression_at(std::max(std::max(light[0], light[1]), light[2]));
    for (float& part : light) {
      part = tables->level(std::sqrt(std::max(part * factor, 0.0F)));
    }
    return light;
  }

 private:
  ZEROHOP_SHARED Pixel light_of(const Pixel& signal) const {
    Pixel light{};
    for (int channel = 0; channel < 3; ++channel) {
      light[channel] = tables->light(signal[channel] * (1.0F / 255));
    }
    if (needs_gain) {
      const float luminance = 0.2627F * light[0] + 0.678F * light[1] + 0.0593F * light[2];
      const float gain = tables->gain(std::sqrt(luminance));
      for (float& part : light) {
        part *= gain;
      }
    }
    return light;
  }

  /// A Möbius curve that leaves the knee with a slope of 1.
  ZEROHOP_SHARED static float compression_at(float light) {
    constexpr float kBend = 1 / (1 - kKnee) - 1 / (kPeakNits / kWhiteNits - kKnee);
    const float excess = light - kKnee;
    return excess <= 0 ? 1 : (kKnee + excess / (1 + kBend * excess)) / light;
  }
};

}  // namespace zerohop
