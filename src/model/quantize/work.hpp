#pragma once

#include <map>

#include "model/quantize/frames.hpp"
#include "model/quantize/layers.hpp"

namespace zerohop::quantize {

/// How much each of a network's convolutions has to do.
class Work {
 public:
  Work(const rewrite::Draft& draft, const Frames& frames);

  int convolutions() const { return static_cast<int>(amounts_.size()); }

  /// Of all convolutions', from 0 to 1. The cost is a guess at the time on a GPU.
  double share_of_multiplications(const Group& group) const;
  double share_of_cost(const Group& group) const;

 private:
  struct Amount {
    double multiplications = 0;
    double cost = 0;
  };

  double share_of(const Group& group, double Amount::* kind) const;

  /// By place in the graph.
  std::map<int, Amount> amounts_;
  Amount total_;
};

}  // namespace zerohop::quantize
