#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/convert/converter.hpp"
#include "kernels/draw/painter.hpp"
#include "kernels/map/mapper.hpp"

namespace zerohop {

/// Covers objects with flat squares, about five across each. The squares lie on the picture's own
/// grid, so an object that keeps still shows no more of itself from frame to frame.
struct BlurJob {
  /// The side of a cell of the grid, and of the smallest square.
  static constexpr int kCell = 16;

  Grid grid;
  /// Its transform gives the target's colours.
  SourceImage source;
  /// Planar 4:2:0 of the same size, whose memory covers whole 2x2 blocks.
  ImageView target;
  ObjectList objects;
  Viewport viewport;
  /// By class, whether to hide it. Null hides all.
  const std::uint8_t* is_hidden = nullptr;
  int classes = 0;

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    const int left = kCell * static_cast<int>(column);
    const int top = kCell * static_cast<int>(row);
    const int side = square_at(static_cast<float>(left), static_cast<float>(top));
    if (side == 0) {
      return;
    }
    const Pixel mean = mean_of(left / side * side, top / side * side, side);
    const Block block = convert_block(source.transform, {mean, mean, mean, mean});
    for (int y = top; y < std::min(top + kCell, target.size.height); y += 2) {
      for (int x = left; x < std::min(left + kCell, target.size.width); x += 2) {
        block.store(target, x, y);
      }
    }
  }

 private:
  /// The largest that an object over this cell asks for, or 0.
  ZEROHOP_SHARED int square_at(float left, float top) const {
    constexpr int kSquaresAcross = 5;
    constexpr int kLargest = 4096;
    int side = 0;
    for (int index = 0; index < objects.header->count; ++index) {
      const Object& object = objects.items[index];
      const Box box = viewport.to_canvas(object.box);
      if (box.x2 > left && box.x1 < left + kCell && box.y2 > top && box.y1 < top + kCell &&
          hides(object.class_id)) {
        side = side == 0 ? kCell : side;
        while (side < kLargest &&
               static_cast<float>(side * kSquaresAcross) < std::min(box.width(), box.height())) {
          side *= 2;
        }
      }
    }
    return side;
  }

  ZEROHOP_SHARED bool hides(int class_id) const {
    return is_hidden == nullptr ||
           (class_id >= 0 && class_id < classes && is_hidden[class_id] != 0);
  }

  ZEROHOP_SHARED Pixel mean_of(int left, int top, int side) const {
    constexpr int kTaps = 8;
    const int width = std::min(side, target.size.width - left);
    const int height = std::min(side, target.size.height - top);
    Pixel mean{};
    for (int tap = 0; tap < kTaps * kTaps; ++tap) {
      const Pixel pixel = source.at(left + (2 * (tap % kTaps) + 1) * width / (2 * kTaps),
                                    top + (2 * (tap / kTaps) + 1) * height / (2 * kTaps));
      for (int channel = 0; channel < 3; ++channel) {
        mean[channel] += pixel[channel] / (kTaps * kTaps);
      }
    }
    return mean;
  }
};

}  // namespace zerohop
