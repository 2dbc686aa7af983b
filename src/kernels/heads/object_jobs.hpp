#pragma once

#include "kernels/heads/grid_over.hpp"
#include "kernels/heads/reader.hpp"
#include "kernels/team/teams.hpp"

// An object's details lie together: its rotated box, its keypoints, and its mask.

namespace zerohop {

/// The part of the prototypes that a box's pixels lie between.
struct MaskCrop {
  MaskGrid grid;
  int left = 0;
  int top = 0;

  ZEROHOP_SHARED static MaskCrop of(const Box& box, const ObjectHead& head,
                                    const Mapping& mapping) {
    const Box pixels = whole_pixels(box);
    MaskCrop crop{grid_over(head.prototypes.size, head.boxes.input, mapping)};
    crop.left = narrow(crop.grid.across, pixels.x1, pixels.x2);
    crop.top = narrow(crop.grid.down, pixels.y1, pixels.y2);
    crop.grid.cells_at = sizeof(MaskGrid);
    return crop;
  }

  static constexpr std::size_t bytes_for(std::size_t cells) {
    return Detail::bytes_for<std::int8_t>(sizeof(MaskGrid) + cells);
  }

  ZEROHOP_SHARED int cells() const { return grid.across.cells * grid.down.cells; }

 private:
  /// Gives the first cell that it keeps.
  ZEROHOP_SHARED static int narrow(MaskAxis& axis, float from, float to) {
    const int first = axis.pair(static_cast<int>(from), false).first;
    const int last = axis.pair(static_cast<int>(greater(from, to - 1)), false).second;
    axis.offset -= static_cast<float>(first);
    axis.cells = last - first + 1;
    return first;
  }
};

struct ObjectWork {
  ObjectHead head;
  ResultJob result;
  const Candidate* kept = nullptr;
  int item = 0;

  ZEROHOP_SHARED bool is_rotated() const { return head.boxes.angles.data != nullptr; }
  ZEROHOP_SHARED bool has_masks() const { return head.coefficients.data != nullptr; }

  /// Those of each object's details that come before its mask.
  ZEROHOP_SHARED std::size_t fixed_bytes() const {
    return (is_rotated() ? Detail::bytes_for<RotatedBox>(1) : 0) +
           (head.joints > 0 ? Detail::bytes_for<Keypoint>(head.joints) : 0);
  }
};

/// Lays out the details of a frame's objects, and writes all but the masks' cells.
struct DescribeObjects : ObjectWork {
  static constexpr int kTeams = 1;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share /*share*/) const {
    const int count = result.objects.header->count;
    Object* const objects = result.objects.items;
    team.for_each(count, [&](int i) { objects[i].details = bytes_of(objects[i]); });
    team.for_each(1, [&](int) {
      DetailListHeader header;
      for (int i = 0; i < count; ++i) {
        const int bytes = objects[i].details;
        objects[i].details = header.bytes;
        header.bytes += bytes;
      }
      result.details.header() = header;
    });
    team.for_each(count, [&](int i) { describe(objects[i], kept[i]); });
  }

 private:
  ZEROHOP_SHARED int bytes_of(const Object& object) const {
    const std::size_t mask =
        has_masks() ? MaskCrop::bytes_for(MaskCrop::of(object.box, head, result.mapping).cells())
                    : 0;
    return static_cast<int>(fixed_bytes() + mask);
  }

  ZEROHOP_SHARED void describe(const Object& object, const Candidate& candidate) const {
    int place = object.details;
    Detail* last = nullptr;
    const auto add = [&](const Detail& detail) -> Detail& {
      if (last != nullptr) {
        last->link = last->bytes;
      }
      last = result.details.at(place);
      place += detail.bytes;
      return *last = detail;
    };
    if (is_rotated()) {
      Detail& detail = add(Detail::of<RotatedBox>(Detail::Kind::RotatedBox, 1));
      const RotatedBox box = result.mapping.back_turned(turned(candidate.box, candidate.angle));
      *detail.values<RotatedBox>() = box;
      detail.reach = hull(box);
    }
    if (head.joints > 0) {
      write_pose(add(Detail::of<Keypoint>(Detail::Kind::Keypoints, head.joints)), candidate.row);
    }
    if (has_masks()) {
      const MaskCrop crop = MaskCrop::of(object.box, head, result.mapping);
      const auto bytes = static_cast<int>(MaskCrop::bytes_for(crop.cells()));
      *add({Detail::Kind::Mask, 1, bytes, 0, whole_pixels(object.box)}).values<MaskGrid>() =
          crop.grid;
    }
  }

  ZEROHOP_SHARED void write_pose(Detail& detail, int row) const {
    const Mapping& mapping = result.mapping;
    for (int joint = 0; joint < head.joints; ++joint) {
      const auto value = [&](int which) {
        return head.pose.at(item, row, joint * head.joint_values + which);
      };
      const Point point = mapping.clipped(mapping.back({value(0), value(1)}));
      detail.values<Keypoint>()[joint] = {point.x, point.y, head.joint_values > 2 ? value(2) : 1};
      detail.reach = joint == 0 ? box_at(point) : hull(detail.reach, box_at(point));
    }
  }
};

/// Writes the masks' cells.
struct FillMasks : ObjectWork {
  static constexpr int kTeams = 32;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share share) const {
    for (int i = share.index; i < result.objects.header->count; i += share.teams) {
      const Object& object = result.objects.items[i];
      const MaskCrop crop = MaskCrop::of(object.box, head, result.mapping);
      Detail& mask = *result.details.at(object.details + static_cast<int>(fixed_bytes()));
      std::int8_t* const cells = mask.values<std::int8_t>() + sizeof(MaskGrid);
      const int width = crop.grid.across.cells;
      team.for_each(crop.cells(), [&](int cell) {
        cells[cell] = logit_at(kept[i].row, crop.left + cell % width, crop.top + cell / width);
      });
    }
  }

 private:
  ZEROHOP_SHARED std::int8_t logit_at(int row, int x, int y) const {
    constexpr float kMost = 127;
    float sum = 0;
    for (int channel = 0; channel < head.prototypes.channels; ++channel) {
      sum += head.coefficients.at(item, row, channel) * head.prototypes.at(item, channel, x, y);
    }
    const float steps = within(sum * MaskGrid::kLogitSteps, -kMost, kMost);
    // To the nearest, except that no cell leaves the mask by it.
    return static_cast<std::int8_t>(steps > 0 ? greater(steps + 0.5F, 1.0F) : steps - 0.5F);
  }
};

}  // namespace zerohop
