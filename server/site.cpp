#include "server/site.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace zerohop::server {
namespace {

constexpr int kNotFound = 404;
constexpr int kConflict = 409;

void require_offered(bool is_offered, const char* cause, const char* remedy) {
  if (!is_offered) {
    throw Refusal(kConflict, {"misconfig.request", cause, remedy});
  }
}

/// The page's own branches have ten, which would bury the job's.
void fold_page_stages(std::vector<StageStats>& stages) {
  StageStats page{.name = "page", .node = "page"};
  std::erase_if(stages, [&](const StageStats& stage) {
    const bool is_own = stage.node.starts_with(kPageNodes);
    if (is_own) {
      page.seconds += stage.seconds;
      page.frames = std::max(page.frames, stage.frames);
      page.batches = std::max(page.batches, stage.batches);
    }
    return is_own;
  });
  stages.push_back(page);
}

}  // namespace

Site::Site(const Options& options, const Guard& guard)
    : options_(options), guard_(guard), file_(options.state), state_(file_.load()) {
  try {
    if (options.counts) {
      options.classes.require(all_regions(state_));
    }
  } catch (const Error& error) {
    throw Error("misconfig.state",
                fmt::format("the regions in '{}' do not suit this job: {}", file_.path().string(),
                            error.cause()),
                "start the server as before, or change them in that file");
  }
}

void Site::restore(Run& run) {
  const std::scoped_lock lock(mutex_);
  run_ = &run;
  if (options_.counts) {
    run.set_regions(all_regions(state_));
  }
  const std::vector<StreamStats> given = run.stats().streams;
  for (LiveStream stream : state_.streams) {
    // One from the command line takes the place of a saved one.
    if (std::ranges::count(given, stream.name, &StreamStats::name) > 0) {
      continue;
    }
    try {
      stream.source = guard_.checked_source(stream.source);
      run.add_stream(stream);
    } catch (const Error& error) {
      unrestored_[stream.name] = error.what();
    }
  }
}

std::string Site::add(LiveStream stream) {
  require_offered(options_.takes_streams, "this run takes no more streams", "use zerohop serve");
  const std::scoped_lock lock(mutex_);
  stream.source = guard_.checked_source(stream.source);
  try {
    stream.name = run_->add_stream(stream);
  } catch (const Error& error) {
    if (error.code() == "misconfig.name") {
      throw Refusal(kConflict, error);
    }
    throw;
  }
  try {
    if (unrestored_.contains(stream.name)) {
      throw Refusal(kConflict,
                    {"misconfig.name", fmt::format("a saved stream is named '{}'", stream.name),
                     "choose another name, or remove that one"});
    }
    State changed = state_;
    changed.streams.push_back(stream);
    commit(std::move(changed));
  } catch (const Error&) {
    run_->remove_stream(stream.name);
    throw;
  }
  return stream.name;
}

void Site::remove(const std::string& name) {
  require_offered(options_.takes_streams, "this run keeps its streams", "use zerohop serve");
  const std::scoped_lock lock(mutex_);
  stream(name);
  State changed = state_;
  std::erase_if(changed.streams, [&](const LiveStream& saved) { return saved.name == name; });
  changed.regions.erase(name);
  commit(std::move(changed));
  if (unrestored_.erase(name) == 0) {
    run_->remove_stream(name);
  }
}

Regions Site::regions_of(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  stream(name);
  const auto found = state_.regions.find(name);
  return found == state_.regions.end() ? Regions() : found->second;
}

void Site::set_regions(const std::string& name, const Regions& regions) {
  require_offered(options_.counts, "this run tracks no objects, so it can count none",
                  "give it a detector, and --track");
  const std::scoped_lock lock(mutex_);
  stream(name);
  State changed = state_;
  changed.regions[name] = regions;
  options_.classes.require(all_regions(changed));
  commit(std::move(changed));
}

void Site::commit(State state) {
  file_.save(state);
  state_ = std::move(state);
  if (options_.counts) {
    run_->set_regions(all_regions(state_));
  }
}

Regions Site::all_regions(const State& state) const {
  Regions all = options_.fixed_regions;
  for (const auto& [name, own] : state.regions) {
    all.lines.insert(all.lines.end(), own.lines.begin(), own.lines.end());
    all.zones.insert(all.zones.end(), own.zones.begin(), own.zones.end());
  }
  return all;
}

Stats Site::stats() const {
  Stats stats = run_->stats();
  fold_page_stages(stats.stages);
  const std::scoped_lock lock(mutex_);
  for (const LiveStream& saved : state_.streams) {
    if (const auto found = unrestored_.find(saved.name); found != unrestored_.end()) {
      stats.streams.push_back({.name = saved.name,
                               .source = without_passwords(saved.source),
                               .state = StreamState::Failed,
                               .problem = found->second});
    }
  }
  return stats;
}

StreamStats Site::stream(const std::string& name) const {
  const std::vector<StreamStats> streams = stats().streams;
  const auto found = std::ranges::find(streams, name, &StreamStats::name);
  if (found == streams.end()) {
    throw Refusal(kNotFound, {"misconfig.name", fmt::format("there is no stream named '{}'", name),
                              "see /api/streams for those that there are"});
  }
  return *found;
}

}  // namespace zerohop::server
