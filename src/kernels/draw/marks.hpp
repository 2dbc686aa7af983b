#pragma once

#include <algorithm>
#include <array>

#include "kernels/draw/canvas.hpp"

// Outlines and labels. A job has `count` of each kind. They are opaque and lie on whole 2x2 blocks,
// so edges stay crisp under 4:2:0 and a block's colour depends only on the last mark that covers
// it.

namespace zerohop {

/// The box on the grid, inside the canvas. NaN counts as 0.
ZEROHOP_SHARED Rect frame_of(const Box& in_source, const PaintJob& job) {
  const Rect bounds = bounds_of(job.canvas);
  const Box box = job.viewport.to_canvas(in_source);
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

  ZEROHOP_SHARED static int count(const PaintJob& job) { return job.objects.header->count; }

  ZEROHOP_SHARED static Outline of(int index, const PaintJob& job) {
    const Object& object = job.objects.items[index];
    const bool has_own_shape =
        is_region(object, job) || detail_of(object, Detail::Kind::RotatedBox, job) != nullptr;
    return {has_own_shape ? Rect{} : reach_of(index, job), line_width_for(job.canvas.size),
            object.predicted, color_of(object)};
  }

  /// No less than its area, and quick to find.
  ZEROHOP_SHARED static Rect reach_of(int index, const PaintJob& job) {
    return frame_of(job.objects.items[index].box, job);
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

/// A tab on the box's top left corner that reads like "person #12 91%", and then names the best
/// class of the last second stage. The frame's own classes, and regions, are listed in its corner.
struct Label {
  Rect area;
  int margin;
  /// Sprites, or -1. The symbols lie between the two.
  int name;
  int second_name;
  int symbol_count;
  std::array<std::uint8_t, 32> symbols;
  Block color;

  /// The frame's come first.
  ZEROHOP_SHARED static int count(const PaintJob& job) {
    return listed_classes(job) + job.objects.header->count;
  }

  ZEROHOP_SHARED static Label of(int index, const PaintJob& job) {
    Label label{.second_name = -1};
    if (const int listed = listed_classes(job); index < listed) {
      const StoredClass& own = frame_classes(job)->values<StoredClass>()[index];
      label.name = sprite_of(own, job.atlas);
      label.add_score(own.score);
      label.color = palette_color(own.class_id);
    } else {
      const Object& object = job.objects.items[index - listed];
      label.compose(object, job);
      label.color = color_of(object);
    }
    label.place(anchor_of(index, job), job);
    return label;
  }

  ZEROHOP_SHARED static Rect reach_of(int index, const PaintJob& job) {
    const int top = anchor_of(index, job).top;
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

 protected:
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

  ZEROHOP_SHARED void add_score(float score) {
    add(AtlasView::Space);
    add_number(nearest(within(score, 0.0F, 1.0F) * 100));
    add(AtlasView::Percent);
  }

  ZEROHOP_SHARED static int sprite_of(const StoredClass& one, const AtlasView& atlas) {
    return atlas.classifiers[one.classifier] + one.class_id;
  }

  ZEROHOP_SHARED static const Detail* frame_classes(const PaintJob& job) {
    return find_detail(job.details.of_frame(), Detail::Kind::Classes);
  }

  /// The best, and those of the rest that have some chance.
  ZEROHOP_SHARED static int listed_classes(const PaintJob& job) {
    constexpr float kLeastScore = 0.05F;
    const Detail* const classes = frame_classes(job);
    int count = 0;
    while (classes != nullptr && count < classes->count &&
           (count == 0 || classes->values<StoredClass>()[count].score >= kLeastScore)) {
      ++count;
    }
    return count;
  }

  /// The box that it stands on.
  ZEROHOP_SHARED static Rect anchor_of(int index, const PaintJob& job) {
    const int listed = listed_classes(job);
    if (index < listed || is_region(job.objects.items[index - listed], job)) {
      const int height = job.atlas.size.height;
      const int margin = round_up(height / 2, 2);
      const int bottom = margin + (index + 1) * height;
      return {margin, bottom, margin + 2, bottom + 2};
    }
    const Object& object = job.objects.items[index - listed];
    Box box = object.box;
    if (const Detail* const rotated = detail_of(object, Detail::Kind::RotatedBox, job)) {
      const std::array<Point, 4> corners = corners_of(*rotated->values<RotatedBox>());
      Point highest = corners[0];
      for (const Point& corner : corners) {
        highest = corner.y < highest.y ? corner : highest;
      }
      box = {highest.x, highest.y, box.x2 + box.width(), box.y2};
    }
    return frame_of(box, job);
  }

  ZEROHOP_SHARED void compose(const Object& object, const PaintJob& job) {
    const bool has_name = object.class_id >= 0 && object.class_id < job.atlas.labels;
    name = has_name ? AtlasView::FirstLabel + object.class_id : -1;
    if (!has_name) {
      add_number(std::max(object.class_id, 0));
    }
    if (object.track > 0) {
      add(AtlasView::Space);
      add(AtlasView::Hash);
      add_number(object.track);
    }
    if (!object.predicted && !is_region(object, job)) {
      add_score(object.score);
    }
    if (const Detail* const classes = detail_of(object, Detail::Kind::Classes, job);
        classes != nullptr && classes->count > 0) {
      add(AtlasView::Space);
      add(AtlasView::Space);
      second_name = sprite_of(*classes->values<StoredClass>(), job.atlas);
    }
  }

  /// From -1 to `symbol_count`. It is -1 for a name that the label lacks.
  ZEROHOP_SHARED int sprite_at(int index) const {
    if (index < 0) {
      return name;
    }
    return index < symbol_count ? symbols[index] : second_name;
  }

  /// Above the box, or inside it where the picture ends.
  ZEROHOP_SHARED void place(const Rect& frame, const PaintJob& job) {
    const int height = job.atlas.size.height;
    margin = height / 4;
    int width = 2 * margin;
    for (int index = -1; index <= symbol_count; ++index) {
      width += sprite_at(index) < 0 ? 0 : job.atlas.width_of(sprite_at(index));
    }
    width = frame.is_empty() ? 0 : round_up(width, 2);
    const Rect bounds = bounds_of(job.canvas);
    const int left = std::max(std::min(frame.left, bounds.right - width), 0);
    const int top = frame.top >= height ? frame.top - height : frame.top;
    area = Rect{left, top, left + width, top + height}.clipped_to(bounds);
  }

  /// How much ink lies at (x, y) of the text.
  ZEROHOP_SHARED int coverage(const AtlasView& atlas, int x, int y) const {
    for (int index = -1; index <= symbol_count && x >= 0; ++index) {
      const int sprite = sprite_at(index);
      if (sprite < 0) {
        continue;
      }
      if (x < atlas.width_of(sprite)) {
        return atlas.coverage[y * atlas.size.width + atlas.starts[sprite] + x];
      }
      x -= atlas.width_of(sprite);
    }
    return 0;
  }
};

/// One of an overlay's captions, drawn as a label is.
struct Caption : Label {
  ZEROHOP_SHARED static int count(const PaintJob& job) { return job.overlay.caption_count; }

  ZEROHOP_SHARED static Caption of(int index, const PaintJob& job) {
    const Overlay::Caption& text = job.overlay.captions[index];
    Caption caption{};
    caption.name = AtlasView::FirstLabel + text.name;
    caption.second_name = -1;
    caption.color = palette_color(text.color);
    caption.add_count(text.second < 0 ? -1 : Overlay::Caption::In, text.first);
    caption.add_count(Overlay::Caption::Out, text.second);

    const Rect bounds = bounds_of(job.canvas);
    const Rect at = frame_of({text.at.x, text.at.y, text.at.x, text.at.y}, job);
    const int top = std::min(at.top, bounds.bottom - 2);
    caption.place({at.left, top, at.left + 2, top + 2}, job);
    return caption;
  }

  ZEROHOP_SHARED static Rect reach_of(int /*index*/, const PaintJob& job) {
    return bounds_of(job.canvas);
  }

 private:
  ZEROHOP_SHARED void add_count(int word, int number) {
    if (number < 0) {
      return;
    }
    add(AtlasView::Space);
    add(AtlasView::Space);
    if (word >= 0) {
      add(AtlasView::FirstLabel + word);
      add(AtlasView::Space);
    }
    add_number(number);
  }
};

}  // namespace zerohop
