#include "open_run.hpp"

#include <set>
#include <utility>

#include <unistd.h>

namespace zerohop::python {
namespace {

/// The GIL guards both. They are never destroyed, because that would wait for threads.
std::set<OpenRun*>& open_runs() {
  static auto* const runs = new std::set<OpenRun*>;
  return *runs;
}

/// Those that were closed inside a node, whose thread may be one that they would wait for.
std::vector<std::shared_ptr<Run>>& runs_to_free() {
  static auto* const runs = new std::vector<std::shared_ptr<Run>>;
  return *runs;
}

void free_later_runs() {
  std::vector<std::shared_ptr<Run>> runs = std::exchange(runs_to_free(), {});
  const WithoutGil released;
  runs.clear();
}

}  // namespace

OpenRun::OpenRun(const Graph& graph, const RunOptions& options) : process_(getpid()) {
  const Raised::Scope scope(raised_);
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): another thread may change it.
  const Graph unchanging = graph;
  try {
    const WithoutGil released;
    run_ = std::make_shared<Run>(unchanging.build(options));
  } catch (const Error& error) {
    raised_->raise(error);
  }
  open_runs().insert(this);
}

OpenRun::~OpenRun() {  // NOLINT(bugprone-exception-escape): stopping a run throws nothing
  const nb::error_scope kept;
  open_runs().erase(this);
  stop();
}

void OpenRun::stop_all() {
  // Stopping one lets other threads run, which may destroy any.
  while (!open_runs().empty()) {
    OpenRun* const run = open_runs().extract(open_runs().begin()).value();
    const nb::object kept = nb::find(run);
    run->stop();
  }
  free_later_runs();
  stop_releasing();
}

std::shared_ptr<Run> OpenRun::current() {
  if (process_ != getpid()) {
    throw Error("misconfig.graph", "the run was built in another process",
                "build it after the fork, or start processes with 'spawn'");
  }
  const std::scoped_lock lock(mutex_);
  return run_;
}

template <class Attempt>
void OpenRun::persist(Seconds timeout, const Attempt& attempt) {
  keep_trying(timeout, [&](std::chrono::nanoseconds patience) {
    // First, so that a warning that is made an error costs no result.
    for (bool is_done = true;;) {
      std::optional<std::vector<std::string>> warnings;
      use([&](Run& run) {
        if (const std::size_t count = run.problem_count();
            problems_seen_.exchange(count) != count) {
          warnings = run.stats().warnings;
        } else {
          is_done = attempt(run, patience);
        }
      });
      if (!warnings) {
        return is_done;
      }
      show_warnings(*warnings);
    }
  });
}

void OpenRun::show_warnings(const std::vector<std::string>& all) {
  while (warnings_shown_ < all.size()) {
    nb::module_::import_("warnings")
        .attr("warn")(all[warnings_shown_++], nb::handle(PyExc_RuntimeWarning));
  }
}

PushStatus OpenRun::push(const Payload& payload, const PushOptions& options, Seconds timeout) {
  PushStatus status = PushStatus::Closed;
  persist(timeout, [&](Run& run, std::chrono::nanoseconds patience) {
    status = run.try_push(payload, options, patience);
    return status != PushStatus::Full;
  });
  return status == PushStatus::Full && !current() ? PushStatus::Closed : status;
}

Pulled OpenRun::pull(const std::string& output, Seconds timeout) {
  Pulled pulled;
  persist(timeout, [&](Run& run, std::chrono::nanoseconds patience) {
    pulled = run.pull(output, patience);
    return pulled.status != PullStatus::Timeout;
  });
  if (pulled.status == PullStatus::End) {
    show_warnings(stats().warnings);
  }
  return pulled.status == PullStatus::Timeout && !current() ? Pulled() : pulled;
}

bool OpenRun::wait(Seconds timeout) {
  bool has_ended = false;
  persist(timeout, [&](Run& run, std::chrono::nanoseconds patience) {
    return has_ended = run.wait(patience);
  });
  show_warnings(stats().warnings);
  return has_ended || !current();
}

Stats OpenRun::stats() {
  const WithoutGil released;
  if (const std::shared_ptr<Run> run = current()) {
    return run->stats();
  }
  const std::scoped_lock lock(mutex_);
  return last_stats_;
}

void OpenRun::close() {
  try {
    const std::vector<Error> errors = stats().errors;
    const bool has_raised = !errors.empty() && last_raised_ == errors.front().what();
    // A node that waited for its own run would wait for ever.
    if (!has_raised && !WithGil::is_active()) {
      use([](Run& run) { run.close_input(); });
      wait(std::nullopt);
    }
  } catch (...) {
    stop();
    throw;
  }
  stop();
}

void OpenRun::stop() {
  if (process_ != getpid()) {
    std::ignore = new std::shared_ptr(std::move(run_));
    return;
  }
  const bool is_in_node = WithGil::is_active();
  std::shared_ptr<Run> run;
  {
    const WithoutGil released;
    run = current();
    if (run) {
      run->stop();
      Stats stats = run->stats();
      const std::scoped_lock lock(mutex_);
      last_stats_ = std::move(stats);
      run_.reset();
    }
  }
  runs_to_free().push_back(std::move(run));
  if (!is_in_node) {
    free_later_runs();
  }
}

}  // namespace zerohop::python
