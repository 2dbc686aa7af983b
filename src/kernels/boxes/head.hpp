#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "core/arithmetic.hpp"
#include "core/half.hpp"
#include "zerohop/geometry.hpp"

// How a detector's outputs become scored boxes, one candidate at a time.

namespace zerohop {

enum class ScoreRule {
  /// A probability for each class.
  Probabilities,
  /// The probability of an object, then that of each class given one.
  Objectness,
  /// A logit for each class, then one for "no object".
  Softmax,
  /// A probability, then the number of the class that it is for.
  Labelled,
  /// A logit for each class, each of which is scored alone.
  Logits,
};

enum class BoxRule {
  /// Centre, width and height in pixels of the input.
  Pixels,
  /// The same, as fractions of the input.
  Fractions,
  /// Offset from a grid cell and logarithm of the size, in cells of 8, 16 and 32 pixels.
  GridCells,
  /// Left, top, right and bottom in pixels of the input.
  Corners,
  /// Candidates have no box: their number says where they lie.
  None,
};

/// Some columns of a network's output, as a table with a row for each candidate.
struct Columns {
  const void* data = nullptr;
  bool is_half = false;
  std::int64_t item_stride = 0;
  std::int64_t candidate_stride = 0;
  std::int64_t column_stride = 0;

  ZEROHOP_SHARED float at(int item, int candidate, int column) const {
    const std::int64_t index =
        item * item_stride + candidate * candidate_stride + column * column_stride;
    return is_half ? static_cast<float>(static_cast<const Half*>(data)[index])
                   : static_cast<const float*>(data)[index];
  }
};

struct Head {
  ScoreRule score_rule = ScoreRule::Probabilities;
  BoxRule box_rule = BoxRule::Pixels;
  Columns scores;
  Columns boxes;
  int candidates = 0;
  int classes = 0;
  Size input;
  /// Each row of the tables is so many candidates: one for its best class, one for the next, ...
  int guesses = 1;
  /// In radians. Without data, the boxes are upright.
  Columns angles;

  ZEROHOP_SHARED int row_of(int candidate) const { return candidate / guesses; }
};

struct BestClass {
  /// Among the head's classes.
  int index = 0;
  float score = 0;
};

/// The class with the largest value in a row, of those that rank below `above`.
ZEROHOP_SHARED BestClass next_column(const Head& head, int item, int row, int first,
                                     const BestClass& above) {
  BestClass best{0, -std::numeric_limits<float>::infinity()};
  for (int index = 0; index < head.classes; ++index) {
    const float value = head.scores.at(item, row, first + index);
    if (value > best.score &&
        (value < above.score || (value == above.score && index > above.index))) {
      best = {index, value};
    }
  }
  return best;
}

/// The candidate's class and its value, unless that of a better one does not pass `floor`.
ZEROHOP_SHARED BestClass ranked_column(const Head& head, int item, int candidate, int first,
                                       float floor) {
  const int row = head.row_of(candidate);
  BestClass best{0, head.scores.at(item, row, first)};
  for (int index = 1; index < head.classes; ++index) {
    const float value = head.scores.at(item, row, first + index);
    if (value > best.score) {
      best = {index, value};
    }
  }
  for (int rank = row * head.guesses; rank < candidate && best.score > floor; ++rank) {
    best = next_column(head, item, row, first, best);
  }
  return best;
}

/// A candidate that cannot beat `threshold` may get any score that does not.
ZEROHOP_SHARED BestClass best_class(const Head& head, int item, int candidate, float threshold) {
  const int row = head.row_of(candidate);
  if (head.score_rule == ScoreRule::Labelled) {
    const float number = head.scores.at(item, row, 1);
    // The number comes from the network, and is about to be used as an index.
    const bool is_class = number >= 0 && number < static_cast<float>(head.classes);
    return is_class ? BestClass{static_cast<int>(number), head.scores.at(item, row, 0)}
                    : BestClass();
  }
  if (head.score_rule == ScoreRule::Objectness) {
    const float objectness = head.scores.at(item, row, 0);
    if (!(objectness > threshold)) {
      return {};
    }
    const BestClass best = ranked_column(head, item, candidate, 1, 0);
    return {best.index, objectness * best.score};
  }
  if (head.score_rule == ScoreRule::Probabilities) {
    return ranked_column(head, item, candidate, 0, threshold);
  }
  const BestClass best =
      ranked_column(head, item, candidate, 0, -std::numeric_limits<float>::infinity());
  if (head.score_rule == ScoreRule::Logits) {
    return {best.index, 1 / (1 + std::exp(-best.score))};
  }
  float sum = 0;
  for (int column = 0; column <= head.classes; ++column) {
    sum += std::exp(head.scores.at(item, row, column) - best.score);
  }
  return {best.index, 1 / sum};
}

ZEROHOP_SHARED Box box_around(float x, float y, float width, float height) {
  return {x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

/// In pixels of the network's input, and before it is turned.
ZEROHOP_SHARED Box read_box(const Head& head, int item, int row) {
  if (head.box_rule == BoxRule::None) {
    return {};
  }
  if (head.box_rule == BoxRule::Corners) {
    return {head.boxes.at(item, row, 0), head.boxes.at(item, row, 1), head.boxes.at(item, row, 2),
            head.boxes.at(item, row, 3)};
  }
  const float x = head.boxes.at(item, row, 0);
  const float y = head.boxes.at(item, row, 1);
  const float width = head.boxes.at(item, row, 2);
  const float height = head.boxes.at(item, row, 3);
  if (head.box_rule == BoxRule::Pixels) {
    return box_around(x, y, width, height);
  }
  if (head.box_rule == BoxRule::Fractions) {
    const auto across = static_cast<float>(head.input.width);
    const auto down = static_cast<float>(head.input.height);
    return box_around(x * across, y * down, width * across, height * down);
  }

  constexpr int kFinestStride = 8;
  constexpr int kCoarsestStride = 32;
  int stride = kFinestStride;
  int cell = row;
  for (; stride < kCoarsestStride; stride *= 2) {
    const int cells = (head.input.width / stride) * (head.input.height / stride);
    if (cell < cells) {
      break;
    }
    cell -= cells;
  }
  const int columns = head.input.width / stride;
  const int column = cell % columns;
  const int line = cell / columns;
  const auto scale = static_cast<float>(stride);
  return box_around((x + static_cast<float>(column)) * scale,
                    (y + static_cast<float>(line)) * scale, std::exp(width) * scale,
                    std::exp(height) * scale);
}

}  // namespace zerohop
