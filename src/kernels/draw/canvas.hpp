#pragma once

#include <algorithm>
#include <array>

#include "core/mask_grid.hpp"
#include "kernels/convert/converter.hpp"
#include "kernels/draw/painter.hpp"

// What all that is drawn has in common.

namespace zerohop {

/// Even coordinates; the right and bottom are exclusive.
struct Rect {
  int left;
  int top;
  int right;
  int bottom;

  ZEROHOP_SHARED bool contains(int x, int y) const {
    return x >= left && x < right && y >= top && y < bottom;
  }
  ZEROHOP_SHARED bool is_empty() const { return left >= right || top >= bottom; }
  ZEROHOP_SHARED Rect inset(int by) const { return {left + by, top + by, right - by, bottom - by}; }
  ZEROHOP_SHARED Rect clipped_to(const Rect& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
  ZEROHOP_SHARED bool covers(const Rect& other) const {
    return left <= other.left && top <= other.top && right >= other.right && bottom >= other.bottom;
  }
};

ZEROHOP_SHARED Rect bounds_of(const ImageView& canvas) {
  return {0, 0, round_up(canvas.size.width, 2), round_up(canvas.size.height, 2)};
}

ZEROHOP_SHARED Block palette_color(unsigned index) {
  constexpr std::array<std::uint32_t, 12> kPalette{0x2563EB, 0xF59E0B, 0x10B981, 0xE11D48,
                                                   0x8B5CF6, 0x22D3EE, 0xEA580C, 0xA3E635,
                                                   0xD946EF, 0x0F766E, 0xFACC15, 0xF9A8D4};
  const std::uint32_t rgb = kPalette[index % kPalette.size()];
  const auto red = static_cast<float>(rgb >> 16);
  const auto green = static_cast<float>((rgb >> 8) & 0xFF);
  const auto blue = static_cast<float>(rgb & 0xFF);
  const float luma = 0.299F * red + 0.587F * green + 0.114F * blue;
  const auto level = static_cast<std::uint8_t>(to_level(luma));
  return {{level, level, level, level},
          static_cast<std::uint8_t>(to_level(128 + (blue - luma) / 1.772F)),
          static_cast<std::uint8_t>(to_level(128 + (red - luma) / 1.402F))};
}

/// A track keeps its colour; an object that has none takes its class's.
ZEROHOP_SHARED Block color_of(const Object& object) {
  return palette_color(
      static_cast<unsigned>(object.track > 0 ? object.track - 1 : object.class_id));
}

ZEROHOP_SHARED const Detail* detail_of(const Object& object, Detail::Kind kind,
                                       const PaintJob& job) {
  return find_detail(job.details.at(object.details), kind);
}

/// It is all the pixels of one class, which no box would say much of.
ZEROHOP_SHARED bool is_region(const Object& object, const PaintJob& job) {
  const Detail* const mask = detail_of(object, Detail::Kind::Mask, job);
  return mask != nullptr && mask->values<MaskGrid>()->inside != MaskGrid::kLogits;
}

}  // namespace zerohop
