#include "runtime/pipeline.hpp"

#include <algorithm>
#include <future>
#include <ranges>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pthread.h>

#include "core/cpu_device.hpp"
#include "core/recycled_memory.hpp"
#include "core/scope_exit.hpp"
#include "runtime/check.hpp"
#include "runtime/controls.hpp"
#include "runtime/graph_internals.hpp"
#include "runtime/plan.hpp"

namespace zerohop {
namespace {

using Clock = std::chrono::steady_clock;

class Deadline {
 public:
  explicit Deadline(Run::Timeout timeout) {
    // Anything longer would overflow the clock, and means "for ever".
    if (timeout && *timeout < std::chrono::years(100)) {
      end_ = Clock::now() + *timeout;
    }
  }

  Run::Timeout remaining() const {
    return end_ ? Run::Timeout(std::max(*end_ - Clock::now(), Clock::duration())) : std::nullopt;
  }

 private:
  std::optional<Clock::time_point> end_;
};

/// The one of `ends` with that name, or the only one if the name is empty. `what` is their kind.
template <class End>
End& named(const std::vector<End*>& ends, std::string_view name, const char* what) {
  for (End* const end : ends) {
    if (name.empty() ? ends.size() == 1 : end->name() == name) {
      return *end;
    }
  }
  std::vector<std::string_view> names(ends.size());
  std::ranges::transform(ends, names.begin(), &End::name);
  if (ends.empty()) {
    throw bad_graph(fmt::format("the graph has no {}", what), "add one to it");
  }
  if (name.empty()) {
    throw Error("misconfig.name", fmt::format("the graph has more than one {}", what),
                fmt::format("name one of {}", fmt::join(names, ", ")));
  }
  throw unknown_name(what, name, names);
}

template <class Control>
Control& only_control(const Circuit& circuit, const char* what) {
  std::vector<Control*> found;
  for (const auto& stage : circuit.stages) {
    if (auto* const control = stage->template control<Control>()) {
      found.push_back(control);
    }
  }
  if (found.size() != 1) {
    throw bad_graph(
        fmt::format("the graph has {} {}", found.empty() ? "no" : "more than one", what),
        "give it exactly one");
  }
  return *found.front();
}

constexpr const char* kLiveInput = "VideoInput node that has a camera or LiveOptions";

bool pairs_sources(const Flow& flow) {
  return std::ranges::any_of(flow, [&](const FlowNode& node) {
    return node.merges() && std::ranges::any_of(node.inputs, [&](const FlowInput& input) {
             return flow[input.node].sources != node.sources;
           });
  });
}

Choice choice_of(const OpenedDevices& opened) {
  std::vector<std::string> names(opened.contexts.size());
  std::ranges::transform(opened.contexts, names.begin(), &DeviceContext::name);
  const std::string why = opened.reason.empty() ? "" : "; " + opened.reason;
  return {"device", to_string(opened.devices()), fmt::format("{}{}", fmt::join(names, ", "), why)};
}

/// For profilers and debuggers.
void name_this_thread(const std::string& name) {
  constexpr std::size_t kLongest = 15;
  pthread_setname_np(pthread_self(), name.substr(0, kLongest).c_str());
}

}  // namespace

Pipeline::Pipeline(const Graph& graph, const RunOptions& options,
                   const std::function<OpenedDevices()>& open_devices)
    : host_(open_cpu()) {
  CheckedGraph checked = check(graph, options);
  checked.throw_if_unfit();
  paths_ = std::move(checked.paths);
  journal_.set_pipeline(reproduction_of(graph, options));

  const CallersGpu unchanged;
  devices_ = open_devices();
  journal_.choose(choice_of(devices_));
  shared_ = {.options = options, .host = host_.get(), .journal = &journal_, .paths = paths_.get()};
  for (const auto& device : devices_.contexts) {
    shared_.devices.push_back(device.get());
  }
  circuit_ = std::make_unique<Circuit>(plan_for_devices(graph, std::move(checked.flow)), shared_);
  open_stages();
  if (!options.trace.empty()) {
    journal_.start_trace(options.trace);
  }
  start();
}

Pipeline::~Pipeline() {
  const CallersGpu unchanged;
  stop();
  watchdog_.reset();
  threads_.clear();
  circuit_.reset();
}

Flow Pipeline::plan_for_devices(const Graph& graph, Flow flow) {
  const RunOptions& options = shared_.options;
  const PlanTarget target = suited_to(flow, target_for(devices_, options), options);
  flow = plan(std::move(flow), target);
  shared_.device_batch = target.batch;
  shared_.pairs_sources = pairs_sources(flow);
  // Nodes cannot be copied once they are fitted and fused, so each device's are made afresh.
  for (int lane = 1; lane < shared_.lanes(); ++lane) {
    CheckedGraph checked = check(graph, options);
    checked.throw_if_unfit();
    Flow again = plan(std::move(checked.flow), target);
    for (std::size_t index = 0; index < flow.size(); ++index) {
      if (flow[index].is_spread()) {
        flow[index].twins.push_back(std::move(again.at(index).node));
      }
    }
  }
  return flow;
}

void Pipeline::open_stages() {
  // Sources come first, so that every other node knows all the streams.
  for (const auto& stage : circuit_->stages) {
    if (stage->is_source()) {
      stage->open();
      sources_.push_back(stage.get());
    }
    if (stage->inlet() != nullptr) {
      inputs_.push_back(stage.get());
    }
  }
  for (const auto& stage : circuit_->stages) {
    if (!stage->is_source()) {
      stage->open();
    }
  }
  for (Outlet& outlet : circuit_->outlets) {
    outlets_.push_back(&outlet);
  }
}

void Pipeline::start() {
  started_at_ = clock_.seconds();
  threads_.reserve(circuit_->stages.size());
  try {
    watchdog_.emplace(*circuit_, journal_, shared_.options.stall_timeout,
                      [this](const Error& error) {
                        journal_.fail(error);
                        cancel();
                      });
    const std::scoped_lock lock(mutex_);
    for (const auto& stage : circuit_->stages) {
      threads_.emplace_back([this, next = stage.get()] { run_stage(*next); });
      ++running_;
    }
  } catch (const std::system_error& failure) {
    stop();
    throw Error("resource.threads", fmt::format("cannot start a thread ({})", failure.what()),
                "raise the limit on threads, or use fewer nodes");
  }
}

void Pipeline::run_stage(Stage& stage) {
  name_this_thread(stage.name());
  if (!stage.run()) {
    // The other branches finish the frames that they have.
    close_input();
  }
  const std::scoped_lock lock(mutex_);
  if (--running_ == 0) {
    ended_at_ = clock_.seconds();
    journal_.end_trace();
    ended_.notify_all();
  }
}

bool Pipeline::wait_for_stages(Run::Timeout timeout) {
  std::unique_lock lock(mutex_);
  const auto all_ended = [this] { return running_ == 0; };
  if (timeout) {
    return ended_.wait_for(lock, *timeout, all_ended);
  }
  ended_.wait(lock, all_ended);
  return true;
}

PushStatus Pipeline::push(Payload payload, const PushOptions& options, Run::Timeout patience) {
  std::string_view node;
  try {
    const Stage& input = named(inputs_, options.input, "Input node");
    node = input.name();
    const PushStatus status =
        input.inlet()->push(std::move(payload), options, Deadline(patience).remaining());
    if (status == PushStatus::Closed) {
      journal_.throw_if_failed();
    }
    return status;
  } catch (const Error& error) {
    throw journal_.completed(error.pipeline().empty() ? error.with_node(std::string(node)) : error);
  }
}

Pulled Pipeline::pull(std::string_view output, Run::Timeout timeout) {
  const Deadline deadline(timeout);
  try {
    Pulled pulled = named(outlets_, output, "Output node").pull(deadline.remaining());
    if (pulled.status != PullStatus::End) {
      return pulled;
    }
  } catch (const Error& error) {
    throw journal_.completed(error);
  }
  // The run cannot end before the other outputs have been pulled, perhaps by this same thread.
  const bool is_last = std::ranges::all_of(
      outlets_, [](const Outlet* outlet) { return outlet->edge().is_finished(); });
  if (is_last && !wait_for_stages(deadline.remaining())) {
    return {PullStatus::Timeout, {}};
  }
  if (is_last || journal_.has_failed()) {
    journal_.throw_if_failed();
  }
  return {PullStatus::End, {}};
}

bool Pipeline::wait(Run::Timeout timeout) {
  std::pmr::vector<Edge*> unread(&recycled_memory());
  for (const Outlet* const outlet : outlets_) {
    if (!outlet->is_pulled_by_another_thread()) {
      unread.emplace_back(&outlet->edge())->begin_discarding();
    }
  }
  const bool has_ended = wait_for_stages(Deadline(timeout).remaining());
  std::ranges::for_each(unread, &Edge::end_discarding);
  if (has_ended) {
    journal_.throw_if_failed();
  }
  return has_ended;
}

std::vector<Sample> Pipeline::run_through(std::vector<Payload> inputs) {
  // On a thread of its own, because a push waits for room that only a pull makes.
  std::future<void> pushing = std::async(std::launch::async, [&] {
    const ScopeExit close([this] { std::ranges::for_each(inputs_, &Stage::close_input); });
    try {
      for (Payload& input : inputs) {
        push(std::move(input), {}, std::nullopt);
      }
    } catch (const Error&) {
      cancel();
      throw;
    }
  });
  const ScopeExit wake_pusher([this] { cancel(); });

  std::vector<Sample> results;
  if (outlets_.empty()) {
    wait(std::nullopt);
  } else {
    for (Pulled next; (next = pull("", std::nullopt)).status == PullStatus::Sample;) {
      results.push_back(std::move(next.sample));
    }
  }
  pushing.get();
  return results;
}

void Pipeline::close_input() {
  std::ranges::for_each(sources_, &Stage::close_input);
}

void Pipeline::close_input(std::string_view source) {
  try {
    named(sources_, source, "source").close_input();
  } catch (const Error& error) {
    throw journal_.completed(error);
  }
}

std::string Pipeline::add_stream(const LiveStream& stream) {
  const CallersGpu unchanged;
  return only_control<StreamControl>(*circuit_, kLiveInput).add(stream);
}

void Pipeline::remove_stream(std::string_view name) {
  only_control<StreamControl>(*circuit_, kLiveInput).remove(name);
}

void Pipeline::set_regions(const Regions& regions) {
  only_control<RegionControl>(*circuit_, "Count node").set(regions);
}

void Pipeline::cancel() {
  close_input();
  // From the end, so that no stage takes a cancelled input for one that has ended, and flushes.
  for (const auto& stage : std::views::reverse(circuit_->stages)) {
    for (const Exit& exit : stage->exits()) {
      exit.edge->cancel();
    }
  }
  std::ranges::for_each(shared_.devices, &DeviceContext::cancel_waits);
  host_->cancel_waits();
}

void Pipeline::stop() {
  cancel();
  if (!Stage::is_thread_of(shared_)) {
    wait_for_stages(std::nullopt);
  }
}

Stats Pipeline::stats() const {
  Stats stats = journal_.stats();
  stats.device = devices_.devices();
  stats.edges = circuit_->edge_stats();
  for (const auto& stage : circuit_->stages) {
    stage->for_each_control<Reporting>([&](const Reporting& node) { node.report(stats); });
  }

  stats.hot_allocations.host = host_->counters().hot_host_allocations;
  for (DeviceContext* const device : shared_.devices) {
    const DeviceCounters& counters = device->counters();
    stats.bytes_to_device += counters.bytes_to_device;
    stats.bytes_to_host += counters.bytes_to_host;
    stats.hot_allocations.device += counters.hot_device_allocations;
    stats.hot_allocations.pinned += counters.hot_pinned_allocations;
    stats.hot_allocations.host += counters.hot_host_allocations;
  }

  const std::scoped_lock lock(mutex_);
  stats.startup_seconds = started_at_;
  stats.run_seconds = (running_ > 0 ? clock_.seconds() : ended_at_) - started_at_;
  return stats;
}

}  // namespace zerohop
