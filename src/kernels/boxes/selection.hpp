#pragma once

#include <algorithm>
#include <cstring>

#include "kernels/boxes/head.hpp"
#include "kernels/boxes/mapping.hpp"
#include "kernels/boxes/rotated.hpp"

// Which candidates become objects: thresholds, their order, and suppression.

namespace zerohop {

struct Selection {
  /// Candidates must score more than this. It is at most `confidence`, and not negative.
  float threshold = 0;
  /// Passed on in the list's header.
  float confidence = 0;
  /// Infinite for a head that needs no suppression.
  float iou = 0;
  bool agnostic = false;
  int max_objects = 0;
  /// The boxes are rotated. As in their framework, one that is suppressed still suppresses others.
  bool is_rotated = false;
};

struct Candidate {
  Box box;
  float score = 0;
  int class_id = 0;
  /// In the head's tables.
  int row = 0;
  /// These two are set for a rotated box, which `box` holds as it was before it was turned.
  float angle = 0;
  Spread spread;
};

/// Fills `found` and returns true if the candidate passes. `class_ids` gives the ID that each of
/// the head's classes is reported as, or -1 for one that is not wanted.
ZEROHOP_SHARED bool read_candidate(const Head& head, const Selection& selection,
                                   const int* class_ids, int item, int index, Candidate& found) {
  const BestClass best = best_class(head, item, index, selection.threshold);
  if (!(best.score > selection.threshold) || class_ids[best.index] < 0) {
    return false;
  }
  const int row = head.row_of(index);
  found = {read_box(head, item, row), best.score, class_ids[best.index], row};
  if (selection.is_rotated) {
    found.angle = head.angles.at(item, row, 0);
    found.spread = Spread::of(turned(found.box, found.angle));
  }
  return std::isfinite(found.score) && std::isfinite(found.box.width()) &&
         std::isfinite(found.box.height()) && std::isfinite(found.angle);
}

/// Larger keys come first: by score, which is positive and so orders as its bits do, and then by
/// lower index. No key is 0.
using SortKey = std::uint64_t;

ZEROHOP_SHARED SortKey sort_key(float score, int index) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &score, sizeof(bits));
  return (SortKey{bits} << 32) | ~static_cast<std::uint32_t>(index);
}

ZEROHOP_SHARED int index_of(SortKey key) {
  return static_cast<int>(~static_cast<std::uint32_t>(key));
}

ZEROHOP_SHARED bool suppresses(const Candidate& kept, const Candidate& other,
                               const Selection& selection) {
  if (!selection.agnostic && kept.class_id != other.class_id) {
    return false;
  }
  const Box& a = kept.box;
  const Box& b = other.box;
  if (selection.is_rotated) {
    const Vector apart{centre_of(a).x - centre_of(b).x, centre_of(a).y - centre_of(b).y};
    return gaussian_overlap(kept.spread, other.spread, apart) > selection.iou;
  }
  const float width = std::max(std::min(a.x2, b.x2) - std::max(a.x1, b.x1), 0.0F);
  const float height = std::max(std::min(a.y2, b.y2) - std::max(a.y1, b.y1), 0.0F);
  const float shared = width * height;
  return shared / (a.width() * a.height() + b.width() * b.height() - shared) > selection.iou;
}

/// Whether one of the `rank` candidates before `own` suppresses it, kept or not.
ZEROHOP_SHARED bool is_beaten(const Candidate& own, int rank, const SortKey* keys,
                              const Candidate* candidates, const Selection& selection) {
  for (int better = 0; better < rank; ++better) {
    if (suppresses(candidates[index_of(keys[better])], own, selection)) {
      return true;
    }
  }
  return false;
}

ZEROHOP_SHARED Object to_object(const Candidate& candidate, const Selection& selection,
                                const Mapping& mapping) {
  const Box box =
      selection.is_rotated ? hull(turned(candidate.box, candidate.angle)) : candidate.box;
  return {mapping.back_and_clipped(box), candidate.score, candidate.class_id};
}

}  // namespace zerohop
