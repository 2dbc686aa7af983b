#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "accuracy/truth.hpp"
#include "zerohop/accuracy.hpp"

namespace zerohop::accuracy {

/// COCO's evaluation of boxes, an image at a time.
class AveragePrecision {
 public:
  /// IoU from 0.5 to 0.95.
  static constexpr int kThresholds = 10;
  /// All, small, medium and large.
  static constexpr int kSizes = 4;

  /// What a found object is at each threshold. Where it is neither, it does not count.
  struct Outcome {
    std::bitset<kThresholds> right;
    std::bitset<kThresholds> wrong;
  };

  struct Found {
    float score = 0;
    std::int64_t image_rank = 0;
    std::array<Outcome, kSizes> outcomes;
  };

  struct Tally {
    std::array<std::int64_t, kSizes> objects{};
    std::vector<Found> found;
  };

  void add(std::span<const TrueObject> truth, std::span<const Object> found,
           std::int64_t image_rank);

  /// Without the warnings and the run's report. With no true object, it has no classes.
  Evaluation result(const Labels& labels) const;

 private:
  std::int64_t images_ = 0;
  /// By class.
  std::map<int, Tally> tallies_;
};

}  // namespace zerohop::accuracy
