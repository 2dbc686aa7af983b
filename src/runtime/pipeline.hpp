#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "core/heap.hpp"
#include "core/open_device.hpp"
#include "core/scope_exit.hpp"
#include "core/stopwatch.hpp"
#include "runtime/circuit.hpp"
#include "runtime/watchdog.hpp"
#include "zerohop/graph.hpp"

namespace zerohop {

/// The working parts of a Run: a circuit, and a thread for each of its stages.
class Pipeline {
 public:
  /// `open_devices` is called once the graph has been checked. Tests pass devices of their own.
  Pipeline(const Graph& graph, const RunOptions& options,
           const std::function<OpenedDevices()>& open_devices);
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// An empty name means the graph's only such node.
  PushStatus push(Payload payload, const PushOptions& options, Run::Timeout patience);
  Pulled pull(std::string_view output, Run::Timeout timeout);
  bool wait(Run::Timeout timeout);
  void close_input();
  void close_input(std::string_view source);
  void stop();
  std::string add_stream(const LiveStream& stream);
  void remove_stream(std::string_view name);
  void set_regions(const Regions& regions);
  Stats stats() const;
  std::size_t problem_count() const { return journal_.problem_count(); }

  /// As Graph::run.
  std::vector<Sample> run_through(std::vector<Payload> inputs);

 private:
  Flow plan_for_devices(const Graph& graph, Flow flow);
  void open_stages();
  void start();
  void run_stage(Stage& stage);
  void cancel();
  bool wait_for_stages(Run::Timeout timeout);

  /// It comes first, so that it goes last.
  ScopeExit<void (*)()> releaser_{release_free_memory};
  Stopwatch clock_;
  Journal journal_;
  std::unique_ptr<PathGuard> paths_;
  OpenedDevices devices_;
  /// For nodes that run on the host.
  std::shared_ptr<DeviceContext> host_;
  RunShared shared_;
  std::unique_ptr<Circuit> circuit_;
  std::vector<Stage*> sources_;
  /// The sources that are pushed to.
  std::vector<Stage*> inputs_;
  std::vector<Outlet*> outlets_;

  mutable std::mutex mutex_;
  std::condition_variable ended_;
  int running_ = 0;
  double started_at_ = 0;
  double ended_at_ = 0;
  std::vector<std::jthread> threads_;
  std::optional<Watchdog> watchdog_;
};

}  // namespace zerohop
