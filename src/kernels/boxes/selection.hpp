#pragma once

#include <algorithm>
#include <cstring>

#include "core/object_list.hpp"
#include "kernels/boxes/head.hpp"
#include "kernels/pixels/placement.hpp"

// Which candidates become objects: thresholds, their order, and greedy suppression.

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
};

struct BoxJob {
  /// Where the image lay in the network's input.
  Placement placement;
  /// What the image showed of the frame, and the frame's size.
  Box region;
  Size frame;
  /// Has room for Selection::max_objects.
  ObjectList objects;
};

struct Candidate {
  Box box;
  float score = 0;
  int class_id = 0;
};

/// Fills `found` and returns true if the candidate passes. `class_ids` gives the ID that each of
/// the head's classes is reported as, or -1 for one that is not wanted.
ZEROHOP_SHARED bool read_candidate(const Head& head, const Selection& selection,
                                   const int* class_ids, int item, int index, Candidate& found) {
  const BestClass best = best_class(head, item, index, selection.threshold);
  if (!(best.score > selection.threshold) || class_ids[best.index] < 0) {
    return false;
  }
  found = {read_box(head, item, index), best.score, class_ids[best.index]};
  return std::isfinite(found.score) && std::isfinite(found.box.width()) &&
         std::isfinite(found.box.height());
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
  const float width = std::max(std::min(a.x2, b.x2) - std::max(a.x1, b.x1), 0.0F);
  const float height = std::max(std::min(a.y2, b.y2) - std::max(a.y1, b.y1), 0.0F);
  const float shared = width * height;
  return shared / (a.width() * a.height() + b.width() * b.height() - shared) > selection.iou;
}

/// Maps the box back into the frame, and clips it to the region and to the frame.
ZEROHOP_SHARED Object to_object(const Candidate& candidate, const BoxJob& job) {
  const auto clip = [](float value, float least, float most) {
    return std::min(std::max(least, value), most);
  };
  const auto back = [&](float value, int start, int resized, float from, float to, int extent) {
    const float scale = (to - from) / static_cast<float>(resized);
    const float in_region = clip(from + (value - static_cast<float>(start)) * scale, from, to);
    return clip(in_region, 0, static_cast<float>(extent));
  };
  const Placement& placed = job.placement;
  const auto back_x = [&](float x) {
    return back(x, placed.left, placed.size.width, job.region.x1, job.region.x2, job.frame.width);
  };
  const auto back_y = [&](float y) {
    return back(y, placed.top, placed.size.height, job.region.y1, job.region.y2, job.frame.height);
  };
  const Box& box = candidate.box;
  return {{back_x(box.x1), back_y(box.y1), back_x(box.x2), back_y(box.y2)},
          candidate.score,
          candidate.class_id};
}

}  // namespace zerohop
