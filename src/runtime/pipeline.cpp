#include "runtime/pipeline.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "core/options.hpp"

namespace zerohop {

struct GraphInternals {
  static std::vector<std::unique_ptr<Node>> make_nodes(const Graph& graph) {
    std::vector<std::unique_ptr<Node>> nodes;
    nodes.reserve(graph.factories_.size());
    for (const auto& factory : graph.factories_) {
      nodes.push_back(factory());
    }
    return nodes;
  }
};

namespace {

using Clock = std::chrono::steady_clock;

constexpr int kLargestBatch = 256;
constexpr int kDeepestQueue = 4096;
constexpr int kGpuBatch = 16;

// On the CPU a batch's frames run side by side; two for each core even out their finishing times.
int default_batch(const DeviceContext& device) {
  return device.device().kind == DeviceKind::Cuda ? kGpuBatch
                                                  : std::min(2 * available_cores(), kGpuBatch);
}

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
  bool has_passed() const { return end_ && Clock::now() >= *end_; }

 private:
  std::optional<Clock::time_point> end_;
};

}  // namespace

Pipeline::Pipeline(const Graph& graph, const RunOptions& options,
                   const std::function<OpenedDevice()>& open_device)
    : host_(open_cpu()) {
  require_within("the batch size", options.batch.value_or(1), 1, kLargestBatch);
  require_within("the queue depth", options.queue_depth, 1, kDeepestQueue);
  std::vector<PlannedNode> chain = check_chain(GraphInternals::make_nodes(graph));
  paths_ = guard_paths(chain);

  const OpenedDevice opened = open_device();
  device_ = opened.context;
  const std::string why = opened.reason.empty() ? "" : "; " + opened.reason;
  journal_.choose({"device", to_string(device_->device()), device_->name() + why});

  make_stages(plan_chain(std::move(chain), *device_), options);
  for (const auto& stage : stages_) {
    stage->open();
  }
  start();
}

Pipeline::~Pipeline() {
  stop();
}

void Pipeline::make_stages(std::vector<PlannedNode> chain, const RunOptions& options) {
  Stage::Config config{.paths = paths_.get()};
  config.batch_size = options.batch.value_or(default_batch(*device_));
  config.edge_capacity = 2 * config.batch_size;
  config.options = options;

  for (PlannedNode& planned : chain) {
    config.is_last = &planned == &chain.back();
    config.input = std::exchange(config.output, nullptr);
    if (!config.is_last || planned.contract.role == Role::Output) {
      config.output = edges_.emplace_back(std::make_unique<Edge>(config.edge_capacity)).get();
    }
    DeviceContext& place = planned.contract.place == Place::Device ? *device_ : *host_;
    stages_.push_back(std::make_unique<Stage>(std::move(planned), place, journal_, config));
  }
  results_ = config.output;
}

void Pipeline::start() {
  started_at_ = clock_.seconds();
  threads_.reserve(stages_.size());
  try {
    const std::scoped_lock lock(mutex_);
    for (const auto& stage : stages_) {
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
  stage.run();
  const std::scoped_lock lock(mutex_);
  if (--running_ == 0) {
    ended_at_ = clock_.seconds();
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

PushStatus Pipeline::push(Image image, const PushOptions& options, bool may_wait) {
  Inlet* const inlet = stages_.front()->inlet();
  if (inlet == nullptr) {
    throw Error("misconfig.graph", "a frame was pushed to a graph that has no Input node",
                "begin the graph with nodes::Input");
  }
  const PushStatus status = inlet->push(std::move(image), options, may_wait);
  if (status == PushStatus::Closed) {
    journal_.throw_if_failed();
  }
  return status;
}

Pulled Pipeline::pull(Run::Timeout timeout) {
  if (results_ == nullptr) {
    throw Error("misconfig.graph", "results were pulled from a graph that has no Output node",
                "add nodes::Output last, or call wait");
  }
  const Deadline deadline(timeout);
  std::vector<Message> next;
  while (results_->pop(next, 1, {.timeout = deadline.remaining()})) {
    if (next.empty()) {
      return {PullStatus::Timeout, {}};
    }
    if (!next.front().ended_stream) {
      if (next.front().fence) {
        next.front().fence->wait();
      }
      return {PullStatus::Sample, std::move(next.front().sample)};
    }
    next.clear();
  }
  if (!wait_for_stages(deadline.remaining())) {
    return {PullStatus::Timeout, {}};
  }
  journal_.throw_if_failed();
  return {PullStatus::End, {}};
}

bool Pipeline::wait(Run::Timeout timeout) {
  const Deadline deadline(timeout);
  while (results_ != nullptr && pull(deadline.remaining()).status != PullStatus::End) {
    if (deadline.has_passed()) {
      return false;
    }
  }
  if (!wait_for_stages(deadline.remaining())) {
    return false;
  }
  journal_.throw_if_failed();
  return true;
}

void Pipeline::close_input() {
  stages_.front()->close_input();
}

void Pipeline::stop() {
  close_input();
  for (const auto& edge : edges_) {
    edge->cancel();
  }
  device_->cancel_waits();
  host_->cancel_waits();
  wait_for_stages(std::nullopt);
}

Stats Pipeline::stats() const {
  Stats stats = journal_.stats();
  stats.device = device_->device();

  const DeviceCounters& counters = device_->counters();
  stats.bytes_to_device = counters.bytes_to_device;
  stats.bytes_to_host = counters.bytes_to_host;
  stats.hot_allocations = {
      .device = counters.hot_device_allocations,
      .pinned = counters.hot_pinned_allocations,
      .host = counters.hot_host_allocations + host_->counters().hot_host_allocations};

  const std::scoped_lock lock(mutex_);
  stats.startup_seconds = started_at_;
  stats.run_seconds = (running_ > 0 ? clock_.seconds() : ended_at_) - started_at_;
  return stats;
}

}  // namespace zerohop
