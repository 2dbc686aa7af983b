#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/open_device.hpp"
#include "core/stopwatch.hpp"
#include "runtime/stage.hpp"
#include "zerohop/graph.hpp"

namespace zerohop {

/// The working parts of a Run: a thread for each stage, and the edges between them.
class Pipeline {
 public:
  /// `open_device` is called once the graph has been checked. Tests pass a device of their own.
  Pipeline(const Graph& graph, const RunOptions& options,
           const std::function<OpenedDevice()>& open_device);
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  PushStatus push(Image image, const PushOptions& options, bool may_wait);
  Pulled pull(Run::Timeout timeout);
  bool wait(Run::Timeout timeout);
  void close_input();
  void stop();
  Stats stats() const;

 private:
  void make_stages(std::vector<PlannedNode> chain, const RunOptions& options);
  void start();
  void run_stage(Stage& stage);
  bool wait_for_stages(Run::Timeout timeout);

  Stopwatch clock_;
  Journal journal_;
  std::unique_ptr<PathGuard> paths_;
  std::shared_ptr<DeviceContext> device_;
  /// For nodes that run on the host.
  std::shared_ptr<DeviceContext> host_;
  std::vector<std::unique_ptr<Edge>> edges_;
  /// The last edge, if the graph ends in an Output node.
  Edge* results_ = nullptr;
  std::vector<std::unique_ptr<Stage>> stages_;

  mutable std::mutex mutex_;
  std::condition_variable ended_;
  int running_ = 0;
  double started_at_ = 0;
  double ended_at_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace zerohop
