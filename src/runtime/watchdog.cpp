#include "runtime/watchdog.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include <fmt/format.h>

namespace zerohop {
namespace {

constexpr int kLooksForEachTimeout = 4;

struct Finding {
  Stall stall;
  /// Empty unless it is a deadlock.
  std::string remedy;
};

/// One look at a run that has not moved for a while.
class Diagnosis {
 public:
  explicit Diagnosis(const Circuit& circuit) : circuit_(circuit) {
    for (const auto& stage : circuit.stages) {
      states_.emplace(stage->name(), stage->state());
    }
  }

  /// Anything that may yet move comes first, because all else may only be waiting for it.
  std::optional<Finding> find() const {
    for (const auto look :
         {&Diagnosis::slow_node, &Diagnosis::unpulled_results, &Diagnosis::idle_input,
          &Diagnosis::starved_node, &Diagnosis::blocked_join}) {
      for (const auto& stage : circuit_.stages) {
        if (auto finding = (this->*look)(*stage, states_.at(stage->name()))) {
          return finding;
        }
      }
    }
    return std::nullopt;
  }

 private:
  using Look = std::optional<Finding>;

  static bool is_held_up(const Stage::State& state) {
    return state.is_starved || state.blocked_on != nullptr;
  }

  Look slow_node(const Stage& stage, const Stage::State& state) const {
    const bool is_in_node = !state.is_source && !is_held_up(state) && state.awaited.empty();
    if (state.has_ended || !(is_in_node || state.has_work_in_flight)) {
      return std::nullopt;
    }
    const std::vector<EdgeStats> edges = circuit_.edge_stats();
    const auto edge = std::ranges::find(edges, stage.name(), &EdgeStats::to);
    return Finding{{edge == edges.end() ? "" : edge->from, stage.name(),
                    fmt::format("'{}' is still at work on a batch", stage.name())}};
  }

  Look unpulled_results(const Stage& stage, const Stage::State& /*state*/) const {
    const auto outlet = std::ranges::find(circuit_.outlets, stage.name(), &Outlet::name);
    if (outlet == circuit_.outlets.end() || outlet->edge().stats().queued == 0) {
      return std::nullopt;
    }
    return Finding{
        {stage.name(), "", fmt::format("nobody pulls the results of '{}'", stage.name())}};
  }

  Look idle_input(const Stage& stage, const Stage::State& state) const {
    for (const Edge* const edge : state.awaited) {
      const std::string source = state.holds_samples ? idle_source_behind(*edge) : "";
      if (!source.empty()) {
        return Finding{{edge->config().from, stage.name(),
                        fmt::format("'{}' waits for frames from '{}'", stage.name(), source)}};
      }
    }
    return std::nullopt;
  }

  /// Empty if the edge is not waiting for a source that merely has no frames.
  std::string idle_source_behind(const Edge& edge) const {
    std::vector<std::string> pending{edge.config().from};
    std::set<std::string> seen;
    while (!pending.empty()) {
      std::string name = std::move(pending.back());
      pending.pop_back();
      const Stage::State& state = states_.at(name);
      if (state.is_source && !is_held_up(state)) {
        return name;
      }
      for (const Edge* const earlier : state.awaited) {
        if (seen.insert(earlier->config().from).second) {
          pending.push_back(earlier->config().from);
        }
      }
    }
    return "";
  }

  Look starved_node(const Stage& stage, const Stage::State& state) const {
    if (!state.is_starved) {
      return std::nullopt;
    }
    return Finding{
        {stage.name(), stage.exits().empty() ? "" : stage.exits().front().edge->config().to,
         fmt::format("every buffer of '{}' is on loan", stage.name())},
        "copy what you keep, or say in Contract::keeps how many samples your node keeps"};
  }

  Look blocked_join(const Stage& stage, const Stage::State& state) const {
    if (!state.holds_samples || state.awaited.empty()) {
      return std::nullopt;
    }
    return Finding{
        {state.awaited.front()->config().from, stage.name(),
         fmt::format("'{}' waits for a frame that cannot come while its other inputs are full",
                     stage.name())},
        "say in Contract::keeps how many samples a node holds back"};
  }

  const Circuit& circuit_;
  std::map<std::string, Stage::State> states_;
};

Error deadlock(const Finding& finding) {
  const Stall& stall = finding.stall;
  return Error("runtime.stalled",
               fmt::format("frames have stopped between '{}' and '{}': {}", stall.from, stall.to,
                           stall.reason),
               finding.remedy)
      .with_node(stall.from);
}

}  // namespace

Watchdog::Watchdog(const Circuit& circuit, Journal& journal, std::chrono::microseconds timeout,
                   std::function<void(const Error&)> on_deadlock)
    : circuit_(circuit),
      journal_(journal),
      timeout_(timeout),
      on_deadlock_(std::move(on_deadlock)),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void Watchdog::watch(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  std::int64_t moved = 0;
  int still_looks = 0;
  bool seemed_deadlocked = false;
  while (!sleeper.wait_for(lock, stop, timeout_ / kLooksForEachTimeout,
                           [&] { return stop.stop_requested(); })) {
    const std::int64_t before = std::exchange(moved, circuit_.movement());
    still_looks = moved == before ? std::min(still_looks + 1, kLooksForEachTimeout) : 0;
    const std::optional<Finding> finding =
        still_looks == kLooksForEachTimeout ? Diagnosis(circuit_).find() : std::nullopt;
    journal_.set_stall(finding ? std::optional(finding->stall) : std::nullopt);

    // Stages are looked at one by one, so a single look can catch a hand-over half done.
    if (std::exchange(seemed_deadlocked, finding && !finding->remedy.empty()) && finding &&
        seemed_deadlocked && circuit_.movement() == moved) {
      on_deadlock_(deadlock(*finding));
      return;
    }
  }
}

}  // namespace zerohop
