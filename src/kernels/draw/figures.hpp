#pragma once

#include "kernels/draw/canvas.hpp"

// Masks, rotated boxes and keypoints. They are blended into the picture, so each block must get
// them in order. A `Brush` owns some of the canvas's 2x2 blocks: `area` holds them all, and
// `for_each_block(rect, paint)` calls `paint(x, y)` for those in a part of it.

namespace zerohop {

/// `opacity(x, y)` is from 0 to 1.
template <class Opacity>
ZEROHOP_SHARED void blend_block(const ImageView& canvas, int x, int y, const Block& color,
                                const Opacity& opacity) {
  const auto blend = [](std::uint8_t& level, int towards, float share) {
    level = static_cast<std::uint8_t>(
        to_level(MaskGrid::blend(level, static_cast<float>(towards), share)));
  };
  float total = 0;
  for (int corner = 0; corner < 4; ++corner) {
    if (const float share = opacity(x + corner % 2, y + corner / 2); share > 0) {
      blend(canvas.channels[0].at(x + corner % 2, y + corner / 2), color.luma[0], share);
      total += share;
    }
  }
  if (total > 0) {
    blend(canvas.channels[1].at(x, y), color.blue, total / 4);
    blend(canvas.channels[2].at(x, y), color.red, total / 4);
  }
}

/// The blocks that a box of the canvas touches, among those of `area`.
ZEROHOP_SHARED Rect blocks_under(const Box& box, float margin, const Rect& area) {
  const auto even = [](float value, int least, int most) {
    return static_cast<int>(within(value, static_cast<float>(least), static_cast<float>(most))) &
           ~1;
  };
  return {even(box.x1 - margin, area.left, area.right),
          even(box.y1 - margin, area.top, area.bottom),
          even(box.x2 + margin + 2, area.left, area.right),
          even(box.y2 + margin + 2, area.top, area.bottom)};
}

template <class Brush>
class Figures {
 public:
  ZEROHOP_SHARED Figures(const PaintJob& job, const Brush& brush)
      : job_(job), brush_(brush), line_(static_cast<float>(line_width_for(job.canvas.size))) {}

  ZEROHOP_SHARED void paint_all() const {
    if (job_.details.data == nullptr) {
      return;
    }
    const int count = job_.objects.header->count;
    for (int index = count - 1; index >= 0; --index) {
      const Object& object = job_.objects.items[index];
      if (const Detail* const mask = near(job_.details.at(object.details), Detail::Kind::Mask)) {
        tint(*mask, color_of(object));
      }
    }
    if (const Detail* const points = near(job_.details.of_frame(), Detail::Kind::Keypoints)) {
      constexpr int kLime = 7;
      dots(*points, 0, line_, palette_color(kLime));
    }
    for (int index = count - 1; index >= 0; --index) {
      const Object& object = job_.objects.items[index];
      const Detail* const first = job_.details.at(object.details);
      if (const Detail* const box = near(first, Detail::Kind::RotatedBox)) {
        outline(*box->values<RotatedBox>(), color_of(object));
      }
      if (const Detail* const pose = near(first, Detail::Kind::Keypoints)) {
        figure(*pose, color_of(object));
      }
    }
  }

  ZEROHOP_SHARED void paint_overlay() const {
    for (int index = 0; index < job_.overlay.stroke_count; ++index) {
      const Overlay::Stroke& one = job_.overlay.strokes[index];
      stroke(one.from, one.to, 0.75F * line_, palette_color(one.color));
    }
  }

 private:
  /// Null unless there is such a detail, and it may touch the brush's blocks.
  ZEROHOP_SHARED const Detail* near(const Detail* first, Detail::Kind kind) const {
    const Detail* const found = find_detail(first, kind);
    const bool touches =
        found != nullptr &&
        !blocks_under(job_.viewport.to_canvas(found->reach), 3 * line_, brush_.area).is_empty();
    return touches ? found : nullptr;
  }

  ZEROHOP_SHARED void tint(const Detail& mask, const Block& color) const {
    constexpr float kOpacity = 0.45F;
    const Rect blocks = blocks_under(job_.viewport.to_canvas(mask.reach), 0, brush_.area);
    brush_.for_each_block(blocks, [&](int x, int y) {
      const Point first = source_pixel(x, y);
      const Point last = source_pixel(x + 1, y + 1);
      const MaskSide side = side_of(mask, {first.x, first.y, last.x, last.y});
      if (side == MaskSide::Inside) {
        blend_block(job_.canvas, x, y, color, [=](int, int) { return kOpacity; });
      } else if (side == MaskSide::Unknown) {
        blend_block(job_.canvas, x, y, color, [&](int column, int row) {
          const bool is_inside =
              mask_contains(mask, static_cast<int>(column == x ? first.x : last.x),
                            static_cast<int>(row == y ? first.y : last.y));
          return is_inside ? kOpacity : 0.0F;
        });
      }
    });
  }

  /// The one under the centre of a pixel of the canvas.
  ZEROHOP_SHARED Point source_pixel(int x, int y) const {
    const Point centre =
        job_.viewport.to_source({static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F});
    return {std::floor(centre.x), std::floor(centre.y)};
  }

  /// A line with round ends and smooth edges, between two points of the source.
  ZEROHOP_SHARED void stroke(Point start, Point end, float radius, const Block& color) const {
    const Point from = job_.viewport.to_canvas(start);
    const Point to = job_.viewport.to_canvas(end);
    const Vector along{to.x - from.x, to.y - from.y};
    const float squared_length = squared_distance(along, {});
    const auto distance = [&](float x, float y) {
      const Vector offset{x - from.x, y - from.y};
      const float share =
          within((offset.x * along.x + offset.y * along.y) / squared_length, 0.0F, 1.0F);
      return std::sqrt(squared_distance(offset, {share * along.x, share * along.y}));
    };
    const auto opacity = [&](int x, int y) {
      return within(
          radius + 0.5F - distance(static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F),
          0.0F, 1.0F);
    };
    const Rect blocks = blocks_under(hull(box_at(from), box_at(to)), radius + 1, brush_.area);
    brush_.for_each_block(blocks, [&](int x, int y) {
      if (distance(static_cast<float>(x + 1), static_cast<float>(y + 1)) < radius + 2) {
        blend_block(job_.canvas, x, y, color, opacity);
      }
    });
  }

  ZEROHOP_SHARED void outline(const RotatedBox& box, const Block& color) const {
    const std::array<Point, 4> corners = corners_of(box);
    for (int side = 0; side < 4; ++side) {
      stroke(corners[side], corners[(side + 1) % 4], line_ / 2, color);
    }
  }

  ZEROHOP_SHARED void dots(const Detail& points, float least_score, float radius,
                           const Block& color) const {
    for (int index = 0; index < points.count; ++index) {
      if (const Keypoint& point = points.values<Keypoint>()[index]; point.score >= least_score) {
        stroke({point.x, point.y}, {point.x, point.y}, radius, color);
      }
    }
  }

  /// Seventeen keypoints are taken for COCO's, and joined into a person.
  ZEROHOP_SHARED void figure(const Detail& pose, const Block& color) const {
    constexpr int kCocoJoints = 17;
    constexpr std::array<std::array<std::uint8_t, 2>, 18> kLimbs{{{0, 1},
                                                                  {0, 2},
                                                                  {1, 3},
                                                                  {2, 4},
                                                                  {3, 5},
                                                                  {4, 6},
                                                                  {5, 6},
                                                                  {5, 7},
                                                                  {7, 9},
                                                                  {6, 8},
                                                                  {8, 10},
                                                                  {5, 11},
                                                                  {6, 12},
                                                                  {11, 12},
                                                                  {11, 13},
                                                                  {13, 15},
                                                                  {12, 14},
                                                                  {14, 16}}};
    for (std::size_t limb = 0; pose.count == kCocoJoints && limb < kLimbs.size(); ++limb) {
      const Keypoint& from = pose.values<Keypoint>()[kLimbs[limb][0]];
      const Keypoint& to = pose.values<Keypoint>()[kLimbs[limb][1]];
      if (lesser(from.score, to.score) >= kLeastVisibleScore) {
        stroke({from.x, from.y}, {to.x, to.y}, line_ / 2, color);
      }
    }
    constexpr Block kWhite{{255, 255, 255, 255}, 128, 128};
    dots(pose, kLeastVisibleScore, 1.5F * line_, color);
    dots(pose, kLeastVisibleScore, 0.75F * line_, kWhite);
  }

  const PaintJob& job_;
  const Brush& brush_;
  float line_;
};

}  // namespace zerohop
