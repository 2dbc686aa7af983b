#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "server/guard.hpp"
#include "server/state_file.hpp"
#include "zerohop/run.hpp"

namespace zerohop::server {

/// The streams and the regions that requests change. It keeps the run and the state file in step:
/// a change that either refuses reaches neither.
class Site {
 public:
  Site(const Options& options, const Guard& guard);

  /// Gives the run what was saved. The rest need this first.
  void restore(Run& run);

  std::string add(LiveStream stream);
  void remove(const std::string& name);
  Regions regions_of(const std::string& name) const;
  void set_regions(const std::string& name, const Regions& regions);

  /// The run's, with the saved streams that it could not be given.
  Stats stats() const;
  /// Throws a Refusal if there is none.
  StreamStats stream(const std::string& name) const;

 private:
  Regions all_regions(const State& state) const;
  void commit(State state);

  const Options& options_;
  const Guard& guard_;
  StateFile file_;
  Run* run_ = nullptr;
  mutable std::recursive_mutex mutex_;
  State state_;
  /// Why each of those was refused, by its name. They stay saved, for a later start.
  std::map<std::string, std::string> unrestored_;
};

}  // namespace zerohop::server
