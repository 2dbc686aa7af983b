#pragma once

#include <atomic>
#include <utility>

#include "server/guard.hpp"
#include "server/monitor.hpp"
#include "server/pictures.hpp"
#include "server/site.hpp"

namespace zerohop::server {

enum class Phase { Starting, Running, Draining, Closing };

/// All that requests reach.
struct Station {
  explicit Station(Options given)
      : options(std::move(given)), guard(options), site(options, guard) {}

  Options options;
  Guard guard;
  Site site;
  Monitor monitor;
  Pictures previews;
  Pictures snapshots;
  /// Until it runs, the site has no run.
  std::atomic<Phase> phase = Phase::Starting;
};

}  // namespace zerohop::server
