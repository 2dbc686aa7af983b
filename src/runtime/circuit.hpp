#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "runtime/outlet.hpp"
#include "runtime/stage.hpp"

namespace zerohop {

/// A planned flow as stages and the edges between them. It has no threads.
struct Circuit {
  Circuit(Flow flow, const RunShared& shared);

  /// One for each stage.
  std::deque<Inbox> inboxes;
  std::deque<Outlet> outlets;
  /// In the flow's order.
  std::vector<std::unique_ptr<Stage>> stages;

  /// In the flow's order, with those of pushed and of pulled frames.
  std::vector<EdgeStats> edge_stats() const;
  /// A number that grows whenever a sample moves between stages or is pulled. It uses no heap.
  std::int64_t movement() const;
};

}  // namespace zerohop
