#pragma once

#include <cstdint>
#include <span>

#include "core/implementations.hpp"
#include "kernels/team/team.hpp"

namespace zerohop {

/// One team's place among those that share a job.
struct Share {
  int index = 0;
  int teams = 1;

  /// The team's loop over its own stretch of `count` items.
  template <class Team, class Body>
  ZEROHOP_SHARED void for_each(Team& team, int count, const Body& body) const {
    const int first = static_cast<int>(std::int64_t{count} * index / teams);
    const int end = static_cast<int>(std::int64_t{count} * (index + 1) / teams);
    team.for_each(end - first, [&](int item) { body(first + item); });
  }
};

/// The operation for any job that is written once for all devices. Such a job has
/// `run(team, share)`, and `kTeams`, the number of teams that share it on a GPU. No team may read
/// what another writes, in this job or in another of the same call.
template <class Job>
class Teams {
 public:
  struct Config {};

  virtual ~Teams() = default;
  virtual void enqueue(std::span<const Job> jobs) = 0;
};

}  // namespace zerohop
