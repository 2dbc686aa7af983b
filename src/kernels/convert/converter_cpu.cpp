#include <algorithm>
#include <array>

#include "core/implementations.hpp"
#include "kernels/convert/converter.hpp"

// clang-format off
#include "kernels/pixels/simd_targets.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convert/converter_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

// Plain loops, compiled once for each instruction set so that the compiler vectorises them.
HWY_BEFORE_NAMESPACE();
namespace zerohop::HWY_NAMESPACE {

constexpr int kStrip = 256;
using Strip = std::array<std::uint8_t, kStrip>;

/// A value for each of `count` pixels from (x, y). Both `x` and `count` are even.
void load_strip(const Channel& channel, int x, int y, int count, Strip& strip) {
  const std::uint8_t* HWY_RESTRICT first = &channel.at(x, y);
  if (channel.x_stride == 1 && channel.x_shift == 0) {
    std::copy_n(first, count, strip.begin());
  } else if (channel.x_stride == 1 && channel.x_shift == 1) {
    for (int pair = 0; pair < count / 2; ++pair) {
      strip[2 * pair] = first[pair];
      strip[2 * pair + 1] = first[pair];
    }
  } else {
    const Channel copy = channel;
    for (int index = 0; index < count; ++index) {
      strip[index] = copy.at(x + index, y);
    }
  }
}

void convert_strip(const ConvertJob& job, int x, int y, int count) {
  std::array<std::array<Strip, 3>, 2> from;
  for (int row = 0; row < 2; ++row) {
    for (int channel = 0; channel < 3; ++channel) {
      load_strip(job.source.view.channels[channel], x, y + row, count, from[row][channel]);
    }
  }

  const ColorTransform transform = job.source.transform;
  std::array<Strip, 2> luma;
  Strip blue;
  Strip red;
  for (int pair = 0; pair < count / 2; ++pair) {
    std::array<Pixel, 4> pixels;
    for (int corner = 0; corner < 4; ++corner) {
      for (int channel = 0; channel < 3; ++channel) {
        pixels[corner][channel] = from[corner / 2][channel][2 * pair + corner % 2];
      }
    }
    const Block block = convert_block(transform, pixels);
    for (int corner = 0; corner < 4; ++corner) {
      luma[corner / 2][2 * pair + corner % 2] = block.luma[corner];
    }
    blue[pair] = block.blue;
    red[pair] = block.red;
  }

  const std::array<Channel, 3>& to = job.target.channels;
  std::copy_n(luma[0].begin(), count, &to[0].at(x, y));
  std::copy_n(luma[1].begin(), count, &to[0].at(x, y + 1));
  std::copy_n(blue.begin(), count / 2, &to[1].at(x, y));
  std::copy_n(red.begin(), count / 2, &to[2].at(x, y));
}

}  // namespace zerohop::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace zerohop {
namespace {

HWY_EXPORT(convert_strip);

void convert(const ConvertJob& job) {
  // Whole blocks that map one for one go in strips, and the rest by the plain formula.
  const bool direct = !job.resizes() && !job.has_bars();
  const int strips_end = direct ? job.placement.size.width / 2 * 2 : 0;
  for (int y = 0; y < job.target.size.height; y += 2) {
    int x = 0;
    while (x < strips_end && y + 1 < job.placement.size.height) {
      const int count = std::min(HWY_NAMESPACE::kStrip, strips_end - x);
      HWY_DYNAMIC_DISPATCH(convert_strip)(job, x, y, count);
      x += count;
    }
    for (; x < job.target.size.width; x += 2) {
      convert_block_at(job, x, y);
    }
  }
}

class CpuConverter final : public Converter {
 public:
  CpuConverter(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const ConvertJob> jobs) override {
    for (const ConvertJob& job : jobs) {
      queue_.submit([job] { convert(job); });
    }
  }

 private:
  Queue& queue_;
};

const Provide<Converter, CpuConverter> kProvided(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
#endif
