#pragma once

#include <cstdint>
#include <vector>

#include "engine/hopper/schedule.hpp"

// Runs the Hopper kernel's own schedule, packing and roles on a model of a multiprocessor, which
// is written from the PTX manual. It multiplies bytes. It shows that the addresses and the barriers
// fit each other, not that a GPU does as the model does.

namespace zerohop::testing {

struct ByteLayer {
  native::hopper::Problem problem;
  /// [item][y][x][channel]
  std::vector<std::int8_t> input;
  /// [filter][tap][channel]
  std::vector<std::int8_t> weights;
};

/// The sums, as [item][y][x][filter]. `seed` orders the threads and the copies. It throws for a
/// deadlock, for memory that is written while it may be read, and for a sum stored twice or never.
std::vector<int> run_on_model(const ByteLayer& layer, const native::hopper::Schedule& schedule,
                              unsigned seed);

}  // namespace zerohop::testing
