#pragma once

#include "kernels/heads/grid_over.hpp"
#include "kernels/heads/reader.hpp"
#include "kernels/team/teams.hpp"

// Each class of a semantic head becomes one object. Their masks share one map of the input's
// pixels, which is the list's first detail.

namespace zerohop {

struct RegionWork {
  static constexpr int kMapPlace = sizeof(DetailListHeader);
  static constexpr std::uint8_t kNoClass = RegionHead::kMostClasses;

  /// A class's pixels in the input. Each is 0 until it has one, and then can only rise.
  struct Extent {
    Rank from_right;
    Rank from_bottom;
    Rank right;
    Rank bottom;
  };

  RegionHead head;
  ResultJob result;
  const int* class_ids = nullptr;
  int classes = 0;
  /// One of each for each class.
  Extent* extents = nullptr;
  int* chosen = nullptr;
  int item = 0;

  ZEROHOP_SHARED int pixels() const { return head.input.width * head.input.height; }
  ZEROHOP_SHARED std::uint8_t* map() const {
    return result.details.at(kMapPlace)->values<std::uint8_t>();
  }
};

struct MapClasses : RegionWork {
  static constexpr int kTeams = 64;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share share) const {
    share.for_each(team, classes, [&](int index) { extents[index] = {}; });
    const Placement& placed = result.mapping.placement;
    share.for_each(team, pixels(), [&](int pixel) {
      // Padding takes the nearest of the image, whose edge a frame's pixel may be rounded across.
      const int x = pixel % head.input.width;
      const int y = pixel / head.input.width;
      const std::int64_t best =
          class_at(within(x, placed.left, placed.left + placed.size.width - 1),
                   within(y, placed.top, placed.top + placed.size.height - 1));
      map()[pixel] = best >= 0 && best < classes ? static_cast<std::uint8_t>(best) : kNoClass;
    });
  }

 private:
  ZEROHOP_SHARED static CellPair pair(int pixel, int pixels, int cells, bool is_nearest) {
    const float scale = static_cast<float>(cells) / static_cast<float>(pixels);
    return MaskAxis{scale, scale / 2 - 0.5F, cells}.pair(pixel, is_nearest);
  }

  ZEROHOP_SHARED std::int64_t class_at(int x, int y) const {
    const Planes& planes = head.classes;
    const CellPair across = pair(x, head.input.width, planes.size.width, !planes.is_real());
    const CellPair down = pair(y, head.input.height, planes.size.height, !planes.is_real());
    if (!planes.is_real()) {
      return planes.integer_at(item, across.first, down.first);
    }
    const auto logit = [&](int channel) {
      if (planes.size == head.input) {
        return planes.at(item, channel, x, y);
      }
      const auto in_row = [&](int row) {
        return MaskGrid::blend(planes.at(item, channel, across.first, row),
                               planes.at(item, channel, across.second, row), across.share);
      };
      return MaskGrid::blend(in_row(down.first), in_row(down.second), down.share);
    };
    float largest = logit(0);
    int best = planes.channels == 1 && largest > 0 ? 1 : 0;
    for (int channel = 1; channel < planes.channels; ++channel) {
      if (const float value = logit(channel); value > largest) {
        largest = value;
        best = channel;
      }
    }
    return best;
  }
};

struct MeasureRegions : RegionWork {
  static constexpr int kTeams = 16;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share share) const {
    const int width = head.input.width;
    const int height = head.input.height;
    const std::uint8_t* const cells = map();
    share.for_each(team, pixels(), [&](int pixel) {
      const int own = cells[pixel];
      const int x = pixel % width;
      const int y = pixel / width;
      const bool starts_row = x == 0 || cells[pixel - 1] != own;
      const bool ends_row = x == width - 1 || cells[pixel + 1] != own;
      // A region's four extremes are each at a corner of it, and those are few.
      if (own == kNoClass || !(starts_row || ends_row)) {
        return;
      }
      if (y == 0 || cells[pixel - width] != own) {
        team.raise(extents[own].from_right, width - x);
        team.raise(extents[own].right, x + 1);
        team.raise(extents[own].from_bottom, height - y);
      }
      if (y == height - 1 || cells[pixel + width] != own) {
        team.raise(extents[own].bottom, y + 1);
      }
    });
  }
};

struct ListRegions : RegionWork {
  static constexpr int kTeams = 1;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share /*share*/) const {
    const int present = team.select(classes, chosen, [&](int index) {
      return class_ids[index] >= 0 && extents[index].right != 0;
    });
    const int count = lesser(present, result.objects.capacity);
    const Detail whole_map = Detail::of<std::uint8_t>(Detail::Kind::ClassMap, pixels());
    const Detail mask = Detail::of<MaskGrid>(Detail::Kind::Mask, 1);
    const int first = kMapPlace + whole_map.bytes;
    team.for_each(count, [&](int i) { list(i, first + i * mask.bytes, mask); });
    team.for_each(1, [&](int) {
      *result.details.at(kMapPlace) = whole_map;
      result.details.header() = {first + count * mask.bytes};
      *result.objects.header = {count};
    });
  }

 private:
  ZEROHOP_SHARED void list(int i, int place, Detail mask) const {
    const int index = chosen[i];
    const Extent& extent = extents[index];
    const Box bounds = whole(head.input);
    const Box box = result.mapping.back_and_clipped(
        {bounds.x2 - static_cast<float>(extent.from_right),
         bounds.y2 - static_cast<float>(extent.from_bottom), static_cast<float>(extent.right),
         static_cast<float>(extent.bottom)});
    result.objects.items[i] = {
        .box = box, .score = 1, .class_id = class_ids[index], .details = place};

    MaskGrid grid = grid_over(head.input, head.input, result.mapping);
    grid.cells_at = kMapPlace - place;
    grid.inside = index;
    mask.reach = {std::floor(box.x1), std::floor(box.y1), std::ceil(box.x2), std::ceil(box.y2)};
    *(*result.details.at(place) = mask).values<MaskGrid>() = grid;
  }
};

}  // namespace zerohop
