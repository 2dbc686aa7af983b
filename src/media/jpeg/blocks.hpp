#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "core/arithmetic.hpp"
#include "core/image_layout.hpp"

// Baseline JPEG (ITU-T T.81) for one block of 8x8 samples.

namespace zerohop::jpeg {

inline constexpr int kBlockSide = 8;
inline constexpr int kBlockSamples = kBlockSide * kBlockSide;
/// No code has more than 16 bits, and no value that follows one more than 11.
inline constexpr int kMostBlockBits = kBlockSamples * (16 + 11);

/// Row by row.
using Block = std::array<float, kBlockSamples>;

/// The last `length` bits of `value`.
struct alignas(8) Bits {
  std::uint32_t value = 0;
  int length = 0;
};

/// For luma, or for both chroma planes.
struct alignas(16) Tables {
  /// One over each quantiser's step, in zigzag order.
  Block inverse_steps;
  /// Huffman codes, by symbol.
  std::array<Bits, 256> dc_codes;
  std::array<Bits, 256> ac_codes;
};

/// For each place in zigzag order, the place in a Block.
constexpr std::array<int, kBlockSamples> zigzag_order() {
  std::array<int, kBlockSamples> order{};
  int next = 0;
  for (int diagonal = 0; diagonal < 2 * kBlockSide - 1; ++diagonal) {
    for (int step = 0; step <= diagonal; ++step) {
      const int row = diagonal % 2 == 1 ? step : diagonal - step;
      if (const int column = diagonal - row; row < kBlockSide && column < kBlockSide) {
        order[next++] = row * kBlockSide + column;
      }
    }
  }
  return order;
}

/// A unit is 16x16 pixels: four blocks of luma, and then one of each chroma plane.
inline constexpr int kUnitSide = 2 * kBlockSide;
inline constexpr int kLumaBlocks = 4;
inline constexpr int kUnitBlocks = kLumaBlocks + 2;

constexpr int count_units(Size size) {
  return divide_up(size.width, kUnitSide) * divide_up(size.height, kUnitSide);
}

/// One of a unit's blocks, from a planar 4:2:0 image whose rows start at multiples of 8 bytes. Past
/// the image's edge its last samples repeat.
ZEROHOP_SHARED Block read_block(const ImageView& image, int unit, int block) {
  struct alignas(kBlockSide) Row {
    std::array<std::uint8_t, kBlockSide> levels;
  };
  const bool is_luma = block < kLumaBlocks;
  const Channel& plane = image.channels[is_luma ? 0 : block - kLumaBlocks + 1];
  const Size size = extent_of(plane, image.size);
  const int across = divide_up(image.size.width, kUnitSide);
  const int left = kBlockSide * (is_luma ? unit % across * 2 + block % 2 : unit % across);
  const int top = kBlockSide * (is_luma ? unit / across * 2 + block / 2 : unit / across);

  std::array<Row, kBlockSide> rows;
  const auto line = [&](int y) {
    return plane.data + std::int64_t{std::min(top + y, size.height - 1)} * plane.y_stride;
  };
  if (left + kBlockSide <= size.width) {
    ZEROHOP_UNROLL
    for (int y = 0; y < kBlockSide; ++y) {
      rows[y] = *reinterpret_cast<const Row*>(line(y) + left);
    }
  } else {
    ZEROHOP_UNROLL
    for (int index = 0; index < kBlockSamples; ++index) {
      const int x = std::min(left + index % kBlockSide, size.width - 1);
      rows[index / kBlockSide].levels[index % kBlockSide] = line(index / kBlockSide)[x];
    }
  }
  Block samples;
  ZEROHOP_UNROLL
  for (int index = 0; index < kBlockSamples; ++index) {
    samples[index] = rows[index / kBlockSide].levels[index % kBlockSide];
  }
  return samples;
}

/// The cosine transform of eight values that lie `kStride` apart.
template <int kStride>
ZEROHOP_SHARED void transform_line(float* line) {
  // Half the cosine of so many sixteenths of pi.
  constexpr float k1 = 0.49039264F;
  constexpr float k2 = 0.46193977F;
  constexpr float k3 = 0.41573481F;
  constexpr float k4 = 0.35355339F;
  constexpr float k5 = 0.27778512F;
  constexpr float k6 = 0.19134172F;
  constexpr float k7 = 0.09754516F;
  const auto at = [line](std::ptrdiff_t index) -> float& { return line[index * kStride]; };

  const std::array sums{at(0) + at(7), at(1) + at(6), at(2) + at(5), at(3) + at(4)};
  const std::array gaps{at(0) - at(7), at(1) - at(6), at(2) - at(5), at(3) - at(4)};
  const auto weigh_gaps = [&gaps](float a, float b, float c, float d) {
    return std::fma(a, gaps[0], std::fma(b, gaps[1], std::fma(c, gaps[2], d * gaps[3])));
  };
  const float outer = sums[0] + sums[3];
  const float inner = sums[1] + sums[2];
  at(0) = k4 * (outer + inner);
  at(4) = k4 * (outer - inner);
  at(2) = std::fma(k2, sums[0] - sums[3], k6 * (sums[1] - sums[2]));
  at(6) = std::fma(k6, sums[0] - sums[3], -k2 * (sums[1] - sums[2]));
  at(1) = weigh_gaps(k1, k3, k5, k7);
  at(3) = weigh_gaps(k3, -k7, -k1, -k5);
  at(5) = weigh_gaps(k5, -k1, k7, k3);
  at(7) = weigh_gaps(k7, -k5, k3, -k1);
}

/// A block's quantised coefficients in zigzag order, `stride` apart in memory that the caller has.
struct Coefficients {
  std::int16_t* values = nullptr;
  int stride = 1;
  /// A bit for each that is not zero.
  std::uint64_t present = 0;

  ZEROHOP_SHARED int operator[](int place) const { return values[offset_of(place)]; }

  /// `samples` are levels of 0 to 255, and are used up.
  ZEROHOP_SHARED void take(Block& samples, const Tables& tables) {
    constexpr std::array kOrder = zigzag_order();
    constexpr float kMidGrey = 128;
    ZEROHOP_UNROLL
    for (std::size_t row = 0; row < kBlockSide; ++row) {
      transform_line<1>(&samples[row * kBlockSide]);
    }
    ZEROHOP_UNROLL
    for (int column = 0; column < kBlockSide; ++column) {
      transform_line<kBlockSide>(&samples[column]);
    }
    samples[0] -= kBlockSide * kMidGrey;

    present = 0;
    ZEROHOP_UNROLL
    for (int place = 0; place < kBlockSamples; ++place) {
      const auto value =
          static_cast<int>(std::rint(samples[kOrder[place]] * tables.inverse_steps[place]));
      values[offset_of(place)] = static_cast<std::int16_t>(value);
      present |= value != 0 ? std::uint64_t{1} << place : 0;
    }
  }

 private:
  ZEROHOP_SHARED int offset_of(int place) const { return place * stride; }
};

ZEROHOP_SHARED int bits_in(unsigned value) {
#ifdef __CUDA_ARCH__
  return 32 - __clz(value);
#else
  return static_cast<int>(std::bit_width(value));
#endif
}

ZEROHOP_SHARED int lowest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(bits) - 1;
#else
  return std::countr_zero(bits);
#endif
}

/// The code that `codes` has for the value's number of bits, and then those bits.
ZEROHOP_SHARED Bits code_value(const Bits* codes, int value) {
  const int size = bits_in(std::abs(value));
  const auto digits = static_cast<std::uint32_t>(value < 0 ? value + (1 << size) - 1 : value);
  const Bits code = codes[size];
  return {code.value << size | digits, code.length + size};
}

/// Calls `put(bits)` for each code of a block. `dc_before` is of the plane's block before it.
template <class Put>
ZEROHOP_SHARED void code_block(const Coefficients& block, int dc_before, const Tables& tables,
                               const Put& put) {
  // A symbol is a run of zeros times this, plus the size of the value that ends it.
  constexpr int kRuns = 16;
  constexpr int kEndOfBlock = 0x00;
  constexpr int kFullRun = 0xF0;

  put(code_value(tables.dc_codes.data(), block[0] - dc_before));
  int last = 0;
  for (std::uint64_t left = block.present & ~std::uint64_t{1}; left != 0; left &= left - 1) {
    const int place = lowest_bit(left);
    int zeros = place - last - 1;
    for (; zeros >= kRuns; zeros -= kRuns) {
      put(tables.ac_codes[kFullRun]);
    }
    const int first_symbol = zeros * kRuns;
    put(code_value(&tables.ac_codes[first_symbol], block[place]));
    last = place;
  }
  if (last != kBlockSamples - 1) {
    put(tables.ac_codes[kEndOfBlock]);
  }
}

}  // namespace zerohop::jpeg
