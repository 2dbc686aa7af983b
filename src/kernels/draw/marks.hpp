#pragma once

#include <algorithm>
#include <array>

#include "kernels/convert/converter.hpp"
#include "kernels/draw/painter.hpp"

// What is drawn for one object. Everything is opaque and lies on whole 2x2 blocks, so edges stay
// crisp under 4:2:0 and a block's colour depends only on the last mark that covers it.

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

/// A track keeps its colour; an object that has none takes its class's.
ZEROHOP_SHARED Block color_of(const Object& object) {
  constexpr std::array<std::uint32_t, 12> kPalette{0x2563EB, 0xF59E0B, 0x10B981, 0xE11D48,
                                                   0x8B5CF6, 0x22D3EE, 0xEA580C, 0xA3E635,
                                                   0xD946EF, 0x0F766E, 0xFACC15, 0xF9A8D4};
  const auto index = static_cast<unsigned>(object.track > 0 ? object.track - 1 : object.class_id);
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

/// The object's box on the grid, inside the canvas. NaN counts as 0.
ZEROHOP_SHARED Rect frame_of(const Object& object, const PaintJob& job) {
  const Rect bounds = bounds_of(job.canvas);
  const Box box = job.viewport.to_canvas(object.box);
  const auto snap = [](float value, int limit) {
    const float inside = std::min(std::max(0.0F, value), static_cast<float>(limit));
    return 2 * nearest(inside / 2);
  };
  return {snap(box.x1, bounds.right), snap(box.y1, bounds.bottom), snap(box.x2, bounds.right),
          snap(box.y2, bounds.bottom)};
}

/// The box's edge: solid, or dashed for a predicted object.
struct Outline {
  Rect area;
  int line_width;
  bool dashed;
  Block color;

  ZEROHOP_SHARED static Outline of(const Object& object, const PaintJob& job) {
    return {frame_of(object, job), line_width_for(job.canvas.size), object.predicted,
            color_of(object)};
  }

  /// No less than its area, and quick to find.
  ZEROHOP_SHARED static Rect reach_of(const Object& object, const PaintJob& job) {
    return frame_of(object, job);
  }

  /// The part of `area` that it leaves alone.
  ZEROHOP_SHARED Rect hole() const { return area.inset(line_width); }

  ZEROHOP_SHARED bool covers(int x, int y) const {
    const int dash = 4 * line_width;
    return area.contains(x, y) && !hole().contains(x, y) &&
           (!dashed || ((x - area.left + y - area.top) / dash) % 2 == 0);
  }

  ZEROHOP_SHARED void paint(const PaintJob& job, int x, int y) const {
    color.store(job.canvas, x, y);
  }
};

/// A tab on the box's top left corner that reads like "person #12 91%".
struct Label {
  Rect area;
  int margin;
  /// The class name's sprite, or -1. The symbols follow it.
  int name;
  int symbol_count;
  std::array<std::uint8_t, 28> symbols;
  Block color;

  ZEROHOP_SHARED static Label of(const Object& object, const PaintJob& job) {
    Label label{};
    label.compose(object, job.atlas);
    label.place(frame_of(object, job), job);
    label.color = color_of(object);
    return label;
  }

  ZEROHOP_SHARED static Rect reach_of(const Object& object, const PaintJob& job) {
    const int top = frame_of(object, job).top;
    const int height = job.atlas.size.height;
    return {0, top - height, bounds_of(job.canvas).right, top + height};
  }

  ZEROHOP_SHARED Rect hole() const { return {0, 0, 0, 0}; }
  ZEROHOP_SHARED bool covers(int x, int y) const { return area.contains(x, y); }

  ZEROHOP_SHARED void paint(const PaintJob& job, int x, int y) const {
    constexpr int kLightBackground = 140;
    const int ink = color.luma[0] > kLightBackground ? 16 : 255;
    const auto mix = [](int from, int to, int share) {
      return static_cast<std::uint8_t>((from * (255 - share) + to * share + 127) / 255);
    };
    Block block{};
    int total = 0;
    for (int corner = 0; corner < 4; ++corner) {
      const int share =
          coverage(job.atlas, x + corner % 2 - area.left - margin, y + corner / 2 - area.top);
      block.luma[corner] = mix(color.luma[0], ink, share);
      total += share;
    }
    block.blue = mix(color.blue, 128, total / 4);
    block.red = mix(color.red, 128, total / 4);
    block.store(job.canvas, x, y);
  }

 private:
  ZEROHOP_SHARED void add(int symbol) { symbols[symbol_count++] = symbol; }

  ZEROHOP_SHARED void add_number(int number) {
    int place = 1;
    while (number / place >= 10) {
      place *= 10;
    }
    for (; place > 0; place /= 10) {
      add(number / place % 10);
    }
  }

  ZEROHOP_SHARED void compose(const Object& object, const AtlasView& atlas) {
    const bool has_name = object.class_id >= 0 && object.class_id < atlas.labels;
    name = has_name ? AtlasView::FirstLabel + object.class_id : -1;
    if (!has_name) {
      add_number(std::max(object.class_id, 0));
    }
    if (object.track > 0) {
      add(AtlasView::Space);
      add(AtlasView::Hash);
      add_number(object.track);
    }
    if (!object.predicted) {
      add(AtlasView::Space);
      add_number(nearest(std::min(std::max(0.0F, object.score), 1.0F) * 100));
      add(AtlasView::Percent);
    }
  }

  /// Above the box, or inside it where the picture ends.
  ZEROHOP_SHARED void place(const Rect& frame, const PaintJob& job) {
    const int height = job.atlas.size.height;
    margin = height / 4;
    int width = 2 * margin + (name >= 0 ? job.atlas.width_of(name) : 0);
    for (int index = 0; index < symbol_count; ++index) {
      width += job.atlas.width_of(symbols[index]);
    }
    width = frame.is_empty() ? 0 : round_up(width, 2);
    const Rect bounds = bounds_of(job.canvas);
    const int left = std::max(std::min(frame.left, bounds.right - width), 0);
    const int top = frame.top >= height ? frame.top - height : frame.top;
    area = Rect{left, top, left + width, top + height}.clipped_to(bounds);
  }

  /// How much ink lies at (x, y) of the text.
  ZEROHOP_SHARED int coverage(const AtlasView& atlas, int x, int y) const {
    for (int index = name >= 0 ? -1 : 0; index < symbol_count && x >= 0; ++index) {
      const int sprite = index < 0 ? name : symbols[index];
      if (x < atlas.width_of(sprite)) {
        return atlas.coverage[y * atlas.size.width + atlas.starts[sprite] + x];
      }
      x -= atlas.width_of(sprite);
    }
    return 0;
  }
};

}  // namespace zerohop
