#pragma once

#include "kernels/flow/corners.hpp"
#include "kernels/flow/window.hpp"

// The inner loops of this folder's jobs, on the CPU's vector instructions. Each gives the bits that
// its job's own formula does.

namespace zerohop::flow::rows {

/// One row of the target, and perhaps some of its right margin.
void halve(const Halve& job, int y);
/// One row of cells.
void rank_corners(const RankCorners& job, int row);

/// As those of Window.
Sums learn(const Tap& tap, int side, Patch& patch);
Sums compare(const Tap& tap, int side, const Patch& patch);

}  // namespace zerohop::flow::rows
