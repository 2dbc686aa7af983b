#pragma once

#include <array>

#include "core/arithmetic.hpp"
#include "kernels/track/constants.hpp"

namespace zerohop::track {

/// A moving average of a track's class scores. It keeps the likeliest few, best first, so its
/// size does not depend on how many classes there are.
class ClassVotes {
 public:
  ZEROHOP_SHARED int winner() const { return votes_[0].class_id; }

  ZEROHOP_SHARED void add(int class_id, float score) {
    Vote cast{class_id, score};
    int place = kKept - 1;
    for (int i = 0; i < kKept; ++i) {
      votes_[i].weight *= kClassMemory;
      if (votes_[i].class_id == class_id && votes_[i].weight > 0) {
        cast.weight += votes_[i].weight;
        place = i;
      }
    }
    for (; place > 0 && votes_[place - 1].weight <= cast.weight; --place) {
      votes_[place] = votes_[place - 1];
    }
    votes_[place] = cast;
  }

 private:
  static constexpr int kKept = 3;

  struct Vote {
    int class_id = 0;
    float weight = 0;
  };

  std::array<Vote, kKept> votes_;
};

}  // namespace zerohop::track
