#pragma once

#include "core/mask_grid.hpp"
#include "kernels/heads/reader.hpp"
#include "kernels/team/teams.hpp"

// SuperPoint's keypoints, after DeTone et al.

namespace zerohop {

/// One step of thinning a frame's scores to their peaks.
struct FindPeaks {
  static constexpr int kTeams = 32;

  enum class Step {
    Score,
    /// A pixel in the running becomes a peak if none near it is better.
    Crown,
    /// Those near a peak leave the running, which gives pixels behind them their chance.
    Clear,
  };

  PointHead head;
  Step step = Step::Score;
  /// Each has a score for each pixel, or 0. Peaks too near an edge are negative.
  float* running = nullptr;
  float* peaks = nullptr;
  int item = 0;

  ZEROHOP_SHARED Size size() const {
    return {head.logits.size.width * PointHead::kCell, head.logits.size.height * PointHead::kCell};
  }

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share share) const {
    const Size cells = head.logits.size;
    if (step == Step::Score) {
      share.for_each(team, cells.width * cells.height,
                     [&](int cell) { score(cell % cells.width, cell / cells.width); });
      return;
    }
    share.for_each(team, size().width * size().height, [&](int pixel) {
      const float own = running[pixel];
      if (own == 0) {
        return;
      }
      if (step == Step::Clear) {
        running[pixel] = any_near(pixel, [&](int other) { return peaks[other] != 0; }) ? 0 : own;
      } else if (!any_near(pixel, [&](int other) { return running[other] > own; })) {
        peaks[pixel] = is_on_border(pixel) ? -own : own;
      }
    });
  }

 private:
  ZEROHOP_SHARED void score(int x, int y) const {
    constexpr int kCell = PointHead::kCell;
    constexpr int kPixels = kCell * kCell;
    float largest = head.logits.at(item, kPixels, x, y);
    for (int channel = 0; channel < kPixels; ++channel) {
      largest = greater(largest, head.logits.at(item, channel, x, y));
    }
    const auto weight = [&](int channel) {
      return std::exp(head.logits.at(item, channel, x, y) - largest);
    };
    float sum = 0;
    for (int channel = 0; channel <= kPixels; ++channel) {
      sum += weight(channel);
    }
    for (int channel = 0; channel < kPixels; ++channel) {
      const int pixel = (y * kCell + channel / kCell) * size().width + x * kCell + channel % kCell;
      const float chance = weight(channel) / sum;
      running[pixel] = chance > head.rules.threshold ? chance : 0;
      peaks[pixel] = 0;
    }
  }

  template <class Test>
  ZEROHOP_SHARED bool any_near(int pixel, const Test& test) const {
    const Size all = size();
    const int radius = head.rules.radius;
    const int x = pixel % all.width;
    const int y = pixel / all.width;
    for (int row = greater(y - radius, 0); row <= lesser(y + radius, all.height - 1); ++row) {
      for (int column = greater(x - radius, 0); column <= lesser(x + radius, all.width - 1);
           ++column) {
        if (test(row * all.width + column)) {
          return true;
        }
      }
    }
    return false;
  }

  ZEROHOP_SHARED bool is_on_border(int pixel) const {
    const Size all = size();
    const int x = pixel % all.width;
    const int y = pixel / all.width;
    return lesser(lesser(x, all.width - 1 - x), lesser(y, all.height - 1 - y)) < head.rules.border;
  }
};

/// Gives a frame no objects, and its best peaks as keypoints with descriptors.
struct DescribePoints {
  static constexpr int kTeams = 16;

  PointHead head;
  ResultJob result;
  /// How many there are, and each with its pixel as its row.
  const ObjectListHeader* found = nullptr;
  const Candidate* peaks = nullptr;
  int item = 0;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share share) const {
    constexpr int kPlace = sizeof(DetailListHeader);
    const int length = head.descriptors.channels;
    Detail points = Detail::of<Keypoint>(Detail::Kind::Keypoints, found->count);
    points.link = points.bytes;
    points.reach = whole(result.mapping.frame);
    const Detail descriptors = Detail::of<float>(Detail::Kind::Descriptors, found->count * length);
    Detail& first = *result.details.at(kPlace);
    Detail& second = *result.details.at(kPlace + points.bytes);

    share.for_each(team, 1, [&](int) {
      first = points;
      second = descriptors;
      result.details.header() = {kPlace + points.bytes + descriptors.bytes, kPlace};
      *result.objects.header = {};
    });
    share.for_each(team, found->count, [&](int i) {
      const int width = head.logits.size.width * PointHead::kCell;
      const int x = peaks[i].row % width;
      const int y = peaks[i].row / width;
      const Point point = result.mapping.clipped(
          result.mapping.back({static_cast<float>(x), static_cast<float>(y)}));
      first.values<Keypoint>()[i] = {point.x, point.y, peaks[i].score};
      describe(x, y, second.values<float>() + std::int64_t{i} * length);
    });
  }

 private:
  /// The first cell's centre and the last pixel are the ends of the scale, as in training.
  ZEROHOP_SHARED static CellPair pair(int pixel, int cells) {
    constexpr float kFirstCentre = (PointHead::kCell - 1) / 2.0F;
    const float scale = static_cast<float>(cells - 1) /
                        (static_cast<float>(cells * PointHead::kCell - 1) - kFirstCentre);
    return MaskAxis{scale, -kFirstCentre * scale, cells}.pair(pixel, false);
  }

  template <class Value>
  ZEROHOP_SHARED float inverse_length(const Value& value) const {
    constexpr float kShortest = 1e-12F;
    float sum = 0;
    for (int channel = 0; channel < head.descriptors.channels; ++channel) {
      sum += square(value(channel));
    }
    return 1 / greater(std::sqrt(sum), kShortest);
  }

  /// Each cell's descriptor is made of unit length, and so is their blend.
  ZEROHOP_SHARED void describe(int x, int y, float* out) const {
    const Planes& planes = head.descriptors;
    const CellPair across = pair(x, planes.size.width);
    const CellPair down = pair(y, planes.size.height);
    const auto at = [&](int corner, int channel) {
      return planes.at(item, channel, corner % 2 == 0 ? across.first : across.second,
                       corner / 2 == 0 ? down.first : down.second);
    };
    float weights[4] = {};
    for (int corner = 0; corner < 4; ++corner) {
      weights[corner] = (corner % 2 == 0 ? 1 - across.share : across.share) *
                        (corner / 2 == 0 ? 1 - down.share : down.share) *
                        inverse_length([&](int channel) { return at(corner, channel); });
    }
    const auto blended = [&](int channel) {
      return weights[0] * at(0, channel) + weights[1] * at(1, channel) +
             weights[2] * at(2, channel) + weights[3] * at(3, channel);
    };
    const float scale = inverse_length(blended);
    for (int channel = 0; channel < planes.channels; ++channel) {
      out[channel] = blended(channel) * scale;
    }
  }
};

}  // namespace zerohop
