#pragma once

#include <algorithm>
#include <span>

#include "core/arithmetic.hpp"
#include "core/result_lists.hpp"
#include "kernels/draw/atlas.hpp"
#include "zerohop/image.hpp"

namespace zerohop {

/// Lines and text grow with the picture, so that they look alike at any resolution.
constexpr int text_size_for(Size image) {
  return std::clamp(std::min(image.width, image.height) / 96 * 2, 12, 96);
}

constexpr int line_width_for(Size image) {
  return 2 * std::max(1, (std::min(image.width, image.height) + 180) / 540);
}

/// Takes boxes from the source's pixels to the canvas's.
struct Viewport {
  float left = 0;
  float top = 0;
  float x_scale = 1;
  float y_scale = 1;

  /// For a canvas that shows `region` of the source.
  static Viewport of(const Box& region, Size canvas) {
    return {region.x1, region.y1, static_cast<float>(canvas.width) / region.width(),
            static_cast<float>(canvas.height) / region.height()};
  }

  ZEROHOP_SHARED Point to_canvas(Point point) const {
    return {(point.x - left) * x_scale, (point.y - top) * y_scale};
  }

  ZEROHOP_SHARED Point to_source(Point point) const {
    return {point.x / x_scale + left, point.y / y_scale + top};
  }

  ZEROHOP_SHARED Box to_canvas(const Box& box) const {
    return {(box.x1 - left) * x_scale, (box.y1 - top) * y_scale, (box.x2 - left) * x_scale,
            (box.y2 - top) * y_scale};
  }
};

/// What is drawn over a picture apart from its objects. Points are in the source's pixels.
struct Overlay {
  struct Stroke {
    Point from;
    Point to;
    int color = 0;
  };

  /// A name, then one number, or two as "in 3  out 4". Those that are negative are left out.
  struct Caption {
    /// The atlas's first two labels. The names follow.
    enum Word { In, Out, FirstName };

    Point at;
    int name = 0;
    int first = -1;
    int second = -1;
    int color = 0;
  };

  const Stroke* strokes = nullptr;
  const Caption* captions = nullptr;
  int stroke_count = 0;
  int caption_count = 0;
};

struct PaintJob {
  /// Planar 4:2:0 in JPEG's colours, whose memory covers whole 2x2 blocks.
  ImageView canvas;
  ObjectList objects;
  AtlasView atlas;
  Viewport viewport;
  DetailList details;
  Overlay overlay;
};

/// Draws objects onto images in place: masks, then figures, outlines and labels, so that no line
/// crosses a label. Where two overlap, the one that comes first in the list is on top.
class Painter {
 public:
  struct Config {};

  virtual ~Painter() = default;
  virtual void enqueue(std::span<const PaintJob> jobs) = 0;
  /// Draws the jobs' overlays instead. They need no objects.
  virtual void enqueue_overlays(std::span<const PaintJob> jobs) = 0;
};

}  // namespace zerohop
