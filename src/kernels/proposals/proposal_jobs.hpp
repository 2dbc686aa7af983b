#pragma once

#include <bit>
#include <cmath>

#include "core/box_math.hpp"
#include "kernels/map/mapper.hpp"
#include "kernels/sort/sorter.hpp"
#include "kernels/team/teams.hpp"

// A region proposal network's boxes. A logit travels as a key that sorts the best first.

namespace zerohop::rpn {

inline constexpr int kMostAnchors = 32;
inline constexpr int kWordBits = 32;
/// The key of NaN, and of a box that was dropped.
inline constexpr std::uint32_t kDropped = ~0U;

/// It undoes itself.
ZEROHOP_SHARED std::uint32_t flipped(std::uint32_t bits) {
  return bits >> 31 != 0 ? bits : bits ^ 0x7FFFFFFFU;
}

ZEROHOP_SHARED std::uint32_t key_of(float logit) {
  return std::isnan(logit) ? kDropped : flipped(std::bit_cast<std::uint32_t>(logit));
}

ZEROHOP_SHARED float score_of(std::uint32_t key) {
  return 1 / (1 + std::exp(-std::bit_cast<float>(flipped(key))));
}

/// Anchors are numbered by row, by column, and then within their cell.
struct RankAnchors {
  /// A row for each anchor of a cell, and a column for each cell.
  Grid grid;
  const float* logits = nullptr;
  std::uint32_t* keys = nullptr;

  ZEROHOP_SHARED void run(std::int64_t anchor, std::int64_t cell) const {
    keys[cell * grid.rows + anchor] = key_of(logits[anchor * grid.columns + cell]);
  }
};

/// The best of one level, best first.
struct Candidates {
  int count = 0;
  Box* boxes = nullptr;
  std::uint32_t* keys = nullptr;
  /// For each, a bit for each later one that it overlaps; and then a bit for each that is beaten.
  std::uint32_t* overlaps = nullptr;

  constexpr int words() const { return divide_up(count, kWordBits); }
  constexpr std::size_t overlap_words() const { return std::size_t{1} * words() * (count + 1); }
};

struct DecodeAnchors {
  /// A cell for each candidate.
  Grid grid;
  SortedKeys ranked;
  const float* deltas = nullptr;
  Size cells;
  Size stride;
  int anchors = 0;
  /// Half of each one's sides.
  std::array<Vector, kMostAnchors> reaches{};
  Box picture;
  float min_side = 0;
  float min_score = 0;
  Candidates candidates;

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t rank) const {
    // A side grows by no more than 1000 in 16.
    constexpr float kMostGrowth = 4.135166556742356F;
    const int cell = ranked.origins[rank] / anchors;
    const int anchor = ranked.origins[rank] % anchors;
    const auto along = [&](int axis, int centre, float reach) -> Vector {
      const auto delta = [&](int part) {
        return deltas[std::int64_t{anchor * 4 + part} * cells.width * cells.height + cell];
      };
      const float middle = delta(axis) * (2 * reach) + centre;
      const float half = std::exp(lesser(delta(axis + 2), kMostGrowth)) * reach;
      return {middle - half, middle + half};
    };
    const Vector across = along(0, cell % cells.width * stride.width, reaches[anchor].x);
    const Vector down = along(1, cell / cells.width * stride.height, reaches[anchor].y);
    const Box box{within(across.x, 0.0F, picture.x2), within(down.x, 0.0F, picture.y2),
                  within(across.y, 0.0F, picture.x2), within(down.y, 0.0F, picture.y2)};
    const bool is_kept = across.x <= across.y && down.x <= down.y && box.width() >= min_side &&
                         box.height() >= min_side && score_of(ranked.keys[rank]) >= min_score;
    candidates.boxes[rank] = box;
    candidates.keys[rank] = is_kept ? ranked.keys[rank] : kDropped;
  }
};

struct FindOverlaps {
  /// A row for each candidate, and a column for each word of its bits.
  Grid grid;
  Candidates candidates;
  float iou = 0;

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t word) const {
    const int first = static_cast<int>(word) * kWordBits;
    const int end =
        candidates.keys[row] == kDropped ? 0 : lesser(first + kWordBits, candidates.count);
    std::uint32_t bits = 0;
    for (int other = greater(first, static_cast<int>(row) + 1); other < end; ++other) {
      bits |=
          overlap(candidates.boxes[row], candidates.boxes[other]) > iou ? 1U << (other - first) : 0;
    }
    candidates.overlaps[row * grid.columns + word] = bits;
  }
};

/// Drops each candidate that a better one overlaps, which was not dropped itself.
struct Suppress {
  static constexpr int kTeams = 1;

  Candidates candidates;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share /*share*/) const {
    const int words = candidates.words();
    std::uint32_t* const beaten = candidates.overlaps + std::int64_t{words} * candidates.count;
    // Adds to a word those that the survivors among one word's candidates overlap.
    const auto spread = [&](int from, int to) {
      const int first = from * kWordBits;
      for (int index = first; index < lesser(first + kWordBits, candidates.count); ++index) {
        const std::uint32_t bits = candidates.overlaps[std::int64_t{index} * words + to];
        beaten[to] |= (beaten[from] >> (index - first) & 1U) == 0 ? bits : 0;
      }
    };
    team.for_each(words, [&](int word) { beaten[word] = 0; });
    for (int word = 0; word < words; ++word) {
      team.for_each(1, [&](int) { spread(word, word); });
      team.for_each(words - word - 1, [&](int later) { spread(word, word + 1 + later); });
    }
    team.for_each(candidates.count, [&](int index) {
      if ((beaten[index / kWordBits] >> (index % kWordBits) & 1U) != 0) {
        candidates.keys[index] = kDropped;
      }
    });
  }
};

struct ListProposals {
  /// A cell for each row of the results.
  Grid grid;
  /// The candidates of all levels.
  SortedKeys ranked;
  const Box* boxes = nullptr;
  Box* proposals = nullptr;
  float* scores = nullptr;
  int* count = nullptr;

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t rank) const {
    const bool is_used = rank < ranked.count && ranked.keys[rank] != kDropped;
    proposals[rank] = is_used ? boxes[ranked.origins[rank]] : Box();
    scores[rank] = is_used ? score_of(ranked.keys[rank]) : 0;
    if (rank == 0) {
      *count = lesser(ranked.count_below(kDropped), static_cast<int>(grid.columns));
    }
  }
};

}  // namespace zerohop::rpn
