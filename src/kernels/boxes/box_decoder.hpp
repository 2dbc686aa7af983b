#pragma once

#include <span>
#include <vector>

#include "kernels/boxes/selection.hpp"

namespace zerohop {

/// Turns a detector's outputs into objects, best first, by exact greedy non-maximum suppression.
class BoxDecoder {
 public:
  struct Config {
    Head head;
    Selection selection;
    /// For each of the head's classes, the ID that it is reported as, or -1 to drop it.
    std::vector<int> class_ids;
    int batch = 1;
  };

  virtual ~BoxDecoder() = default;

  /// Job i reads item i. Its list has room for Selection::max_objects, and its details stay unset.
  virtual void enqueue(std::span<const ResultJob> jobs) = 0;

  /// What each of an item's objects was made from, in the device's memory.
  virtual const Candidate* kept(int item) const = 0;
};

}  // namespace zerohop
